/** A line without its last word, and that word as a number. */
export interface Weighted {
  readonly text: string;
  readonly weight: number;
}

const NUMBER = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;
/** Such as `Total samples:`, which a console prints before a number. */
const CAPTION = /^[\w ]+[:=]$/;

/** Splits `main;parse 12`, which must be trimmed. Names may have spaces, so it looks from the end. */
export function splitWeight(line: string): Weighted | undefined {
  let start = line.length;
  while (start > 0 && line[start - 1] !== " " && line[start - 1] !== "\t") start--;
  const word = line.slice(start);
  const text = line.slice(0, start).trimEnd();
  const weight = NUMBER.test(word) ? Number(word) : NaN;
  if (text === "" || !Number.isFinite(weight) || CAPTION.test(text)) return undefined;
  return { text, weight };
}

/** Blank, or a comment. `#f#1;g 3` is a stack, because that is how Julia names a closure. */
export function isComment(line: string): boolean {
  if (line === "" || /^(?:#|\/\/)\s/.test(line)) return true;
  return /^(?:#|\/\/)/.test(line) && splitWeight(line) === undefined;
}
