import type { Input, Output } from "@profpipe/core";

interface Line {
  readonly text: string;
  readonly line: number;
}

const LINES_NAMED = 5;
const EXCERPT_LENGTH = 60;
/** Such as `exit status`. */
const PHRASE = /^[a-z]+ [\w ,.'-]+$/i;

/** Keeps track of the lines that are not stacks, and of those that may only look like one. */
export class OddLines {
  readonly #skipped: Line[] = [];
  #skippedCount = 0;
  /** Phrases that end in a number, above the first stack of several frames or below the last. */
  #above: Line[] | undefined;
  #recent: Line[] = [];
  /** The outermost frame of the latest such stack. A phrase that calls something is a frame. */
  #root = "";

  skip(text: string, line: number): void {
    if (this.#skippedCount++ < LINES_NAMED) this.#skipped.push({ text, line });
  }

  /** Notes a line that was taken for a stack of these frames. */
  count(names: readonly string[], line: number): void {
    const [root = ""] = names;
    if (names.length > 1) {
      this.#above ??= this.#recent;
      if (this.#recent === this.#above || this.#recent.length > 0) this.#recent = [];
      if (root !== this.#root) this.#above = this.#above.filter(({ text }) => text !== root);
      this.#root = root;
    } else if (root !== this.#root && this.#recent.length < LINES_NAMED && PHRASE.test(root)) {
      this.#recent.push({ text: root, line });
    }
  }

  report(stacks: number, input: Input, out: Output): void {
    const skipped = this.#skipped.toSorted((a, b) => a.line - b.line);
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
    const doubtful = this.#above ? [...this.#above, ...this.#recent] : [];
    if (doubtful.length > 0) {
      const message = `counted as a stack, but may be console text: ${named(doubtful)}`;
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
