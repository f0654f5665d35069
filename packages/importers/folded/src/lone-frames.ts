import { looksLikeConsole } from "./console-text.js";

/** A line of one frame that reads like console text. */
export interface Suspect {
  readonly name: string;
  readonly values: number[];
  readonly line: number;
}

export type Verdict = "stack" | "doubtful" | "console";

/** A file with more such lines than this is made of them. */
const MOST_SUSPECTS = 10_000;

/**
 * Any text that ends in a number is a valid stack of one frame. Those that read like console text
 * wait here for the end of the file, since its other lines tell most about them.
 */
export class LoneFrames {
  readonly #suspects: (Suspect & { isSure: boolean })[] = [];
  /** The outermost frames of the stacks of several frames. What calls something is a frame. */
  readonly #callers = new Set<string>();
  #caller = "";
  /** The lines of the first and the last such stack. */
  #first = Infinity;
  #last = 0;
  /** The nearest lines above and below those that are no stack at all. */
  #textAbove = 0;
  #textBelow = Infinity;
  #hasFractions = false;

  /** True if this stack is kept for {@link LoneFrames.verdicts}. */
  holds(names: readonly string[], values: number[], line: number): boolean {
    const [name = ""] = names;
    const weight = values[values.length - 1];
    if (names.length > 1) {
      if (name !== this.#caller) this.#callers.add(structuredClone((this.#caller = name)));
      this.#hasFractions ||= !Number.isInteger(weight);
      return false;
    }
    if (this.#suspects.length === MOST_SUSPECTS) return false;
    const looks = looksLikeConsole(name);
    // A fraction among whole weights is probably a time, as in `real 1.20`.
    if (!looks && (this.#hasFractions || Number.isInteger(weight))) return false;
    this.#suspects.push({ name: structuredClone(name), values, line, isSure: looks === true });
    return true;
  }

  /** Takes note of a line that has several frames. */
  passStack(line: number): void {
    this.#first = Math.min(this.#first, line);
    this.#last = line;
    this.#textBelow = Infinity;
  }

  /** Takes note of a line that has no weight. */
  passText(line: number): void {
    if (this.#last === 0) this.#textAbove = line;
    else this.#textBelow = Math.min(this.#textBelow, line);
  }

  *verdicts(): Iterable<[Suspect, Verdict]> {
    for (const suspect of this.#suspects) yield [suspect, this.#judge(suspect)];
  }

  #judge({ name, line, isSure }: Suspect & { isSure: boolean }): Verdict {
    if (this.#callers.has(name) || (line > this.#first && line < this.#last)) return "stack";
    // Without any calls, the frames may be lines of code or any other text.
    if (this.#last === 0) return isSure ? "doubtful" : "stack";
    if (isSure) return "console";
    if (this.#hasFractions && !looksLikeConsole(name)) return "stack";
    return line < this.#textAbove || line > this.#textBelow ? "console" : "doubtful";
  }
}
