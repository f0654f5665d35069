import type { Input, Output } from "@profpipe/core";
import { isColouredText, looksLikeConsole } from "./console-text.js";
import { CALL } from "./detect.js";
import { CAPTION, hasCommaWeight } from "./line.js";

interface Line {
  readonly text: string;
  readonly line: number;
}

const LINES_NAMED = 5;
const EXCERPT_LENGTH = 60;
const COMMAS =
  "A weight is one number without commas. If these are several, as in Austin's full mode, keep one: " +
  "sed -E 's/(,-?[0-9]+)+$//' FILE keeps the first.";

/** Whether a line that could not be read has calls or a number where a weight belongs. */
export function mayHoldWeight(line: string): boolean {
  if (isColouredText(line)) return false;
  const start = line.search(/(?<!\S)[-+]?\d[\d,.'_]*$/);
  if (start < 0) return CALL.test(line);
  const name = line.slice(0, start).trimEnd();
  return !CAPTION.test(name) && looksLikeConsole(name) !== true;
}

/** Keeps track of the lines that are not stacks, and of those that may only look like one. */
export class OddLines {
  /** The first few, by their number. */
  #skipped: Line[] = [];
  #skippedCount = 0;
  #firstWeighted: Line | undefined;
  readonly #doubtful: Line[] = [];

  /** @param hasWeight - True when the line is probably a damaged stack, and not console text. */
  skip(text: string, line: number, hasWeight: boolean): void {
    this.#skippedCount++;
    if (hasWeight) this.#firstWeighted ??= { text, line };
    if (line > (this.#skipped.at(LINES_NAMED - 1)?.line ?? Infinity)) return;
    const lines = [...this.#skipped, { text, line }];
    this.#skipped = lines.sort((a, b) => a.line - b.line).slice(0, LINES_NAMED);
  }

  doubt(text: string, line: number): void {
    if (this.#doubtful.length < LINES_NAMED) this.#doubtful.push({ text, line });
  }

  report(stacks: number, input: Input, out: Output): void {
    const skipped = this.#skipped;
    if (skipped.length > 0 && stacks === 0) {
      const { text, line } = this.#firstWeighted ?? skipped[0];
      const reason = `expected a stack and a weight, such as "main;parse 12", not ${excerpt(text)}`;
      input.fail(reason, { position: { line }, hint: hasCommaWeight(text) ? COMMAS : undefined });
    }
    if (skipped.length > 0) {
      const lost = this.#firstWeighted;
      const shown =
        lost && lost.line > skipped[skipped.length - 1].line ? [...skipped, lost] : skipped;
      const more = this.#skippedCount - shown.length;
      const lines = named(shown) + (more > 0 ? ` and ${more} more` : "");
      out.warn("invalid-lines", `skipped what is not a stack and a weight: ${lines}`, {
        incomplete: lost !== undefined,
      });
    }
    // A file of nothing but stacks, such as profpipe's own export, shows no sign of a console.
    if (skipped.length > 0 && this.#doubtful.length > 0) {
      const message = `counted as a stack, but may be console text: ${named(this.#doubtful)}`;
      out.warn("doubtful-lines", message);
    }
  }
}

function named(lines: readonly Line[]): string {
  return lines.map(({ text, line }) => `line ${line} (${excerpt(text)})`).join(", ");
}

function excerpt(text: string): string {
  return JSON.stringify(text.length > EXCERPT_LENGTH ? `${text.slice(0, EXCERPT_LENGTH)}…` : text);
}
