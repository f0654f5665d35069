/** A line without its last word, and that word as a number. */
export interface Weighted {
  readonly text: string;
  readonly weight: number;
}

const NUMBER = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;
/** Such as `Total samples:`, which a console prints before a number. */
export const CAPTION: RegExp = /^[\w ]+[:=]$/;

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

/** True for a line that is only a weight. After a space, it is that of the empty stack. */
export function isNumber(text: string): boolean {
  return NUMBER.test(text) && Number.isFinite(Number(text));
}

/** True when digits with commas end the line: `1,500`, or several weights as in `120,0,4096`. */
export function hasCommaWeight(line: string): boolean {
  return /\s-?\d{1,20}(?:,-?\d{1,20}){1,9}$/.test(line.slice(-220));
}

/** Blank, or a comment. `#f#1;g 3` is a stack, because that is how Julia names a closure. */
export function isComment(line: string): boolean {
  if (line === "" || /^(?:#|\/\/)\s/.test(line)) return true;
  return /^(?:#|\/\/)/.test(line) && splitWeight(line) === undefined;
}
