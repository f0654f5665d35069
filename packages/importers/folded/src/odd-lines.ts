import type { Input, Output } from "@profpipe/core";

interface Line {
  readonly text: string;
  readonly line: number;
}

const LINES_NAMED = 5;
const EXCERPT_LENGTH = 60;

/** Keeps track of the lines that are not stacks, and of those that may only look like one. */
export class OddLines {
  /** The first few, by their number. */
  #skipped: Line[] = [];
  #skippedCount = 0;
  readonly #doubtful: Line[] = [];

  skip(text: string, line: number): void {
    this.#skippedCount++;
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
      const { text, line } = skipped[0];
      const reason = `expected a stack and a weight, such as "main;parse 12", not ${excerpt(text)}`;
      input.fail(reason, { position: { line } });
    }
    if (skipped.length > 0) {
      const more = this.#skippedCount - skipped.length;
      const lines = named(skipped) + (more > 0 ? ` and ${more} more` : "");
      out.warn("invalid-lines", `skipped what is not a stack and a weight: ${lines}`);
    }
    if (this.#doubtful.length > 0) {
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
