import type { CaptureWriter, Frame, Input, Metric, Output, Stack } from "@profpipe/core";
import { isColouredText, looksLikeConsole } from "./console-text.js";
import { isComment, isNumber, splitWeight, type Weighted } from "./line.js";
import { LoneFrames } from "./lone-frames.js";
import { mayHoldWeight, OddLines } from "./odd-lines.js";

export interface Layout {
  readonly metric: Metric;
  readonly factor: number;
  /** Weights on a line, if the user has said. */
  readonly columns: number | undefined;
}

interface Row extends Weighted {
  readonly line: number;
}

/** How many stacks must end in two numbers for the first of them to be a weight and not a name. */
const LOOK_AHEAD = 1000;
/** Beyond any counter, and far from where sums become infinite. */
const LARGEST_WEIGHT = 2 ** 64;

export class FoldedReader {
  readonly #input: Input;
  readonly #out: Output;
  readonly #layout: Layout;
  readonly #odd = new OddLines();
  readonly #lone = new LoneFrames();
  readonly #frames = new Map<string, Frame>();
  #capture: CaptureWriter | undefined;
  /** The rows read while the number of columns is still open. */
  #undecided: Row[] = [];
  #stacks = 0;
  /** The latest stack's names and frames. Files are usually sorted, so the next begins alike. */
  #names: string[] = [];
  #stack: Frame[] = [];

  constructor(input: Input, out: Output, layout: Layout) {
    this.#input = input;
    this.#out = out;
    this.#layout = layout;
  }

  async read(): Promise<void> {
    if (this.#layout.columns !== undefined) this.#begin(this.#layout.columns);
    try {
      await this.#input.lines((line, number, terminated) => {
        const text = line.trim();
        if (!terminated && this.#isCut(text)) {
          this.#input.truncated("the last stack ends before its weight");
        }
        // A profiler writes the empty stack as nothing, and then the usual space.
        if (isNumber(text) && /^[ \t]/.test(line))
          this.#addRow({ text: "", weight: Number(text), line: number });
        else this.#take(text, number);
      });
    } catch (error) {
      this.#out.recover(error);
    }
    const capture = this.#capture ?? this.#beginByGuess();
    for (const [{ name, values, line }, verdict] of this.#lone.verdicts()) {
      const text = [name, ...values.map((value) => value / this.#layout.factor)].join(" ");
      if (verdict === "console") this.#odd.skip(text, line, false);
      else this.#sample([name], values, capture);
      if (verdict === "doubtful") this.#odd.doubt(text, line);
    }
    this.#odd.report(this.#stacks, this.#input, this.#out);
  }

  #take(text: string, line: number): void {
    if (isComment(text)) return;
    const weighted = isColouredText(text) ? undefined : splitWeight(text);
    if (!weighted) {
      this.#lone.passText(line);
      return this.#odd.skip(text, line, mayHoldWeight(text));
    }
    if (weighted.text.includes(";")) this.#lone.passStack(line);
    this.#addRow({ ...weighted, line });
  }

  #addRow(row: Row): void {
    if (this.#capture) return this.#emit(row, this.#capture);

    this.#undecided.push(row);
    const hasOneWeight = row.text.includes(";") && !splitWeight(row.text);
    if (hasOneWeight || this.#undecided.length === LOOK_AHEAD) this.#beginByGuess();
  }

  /** Two if every stack ends in two numbers. Beside stacks of several frames, console text is none. */
  #guessColumns(): number {
    const roots = new Set(this.#undecided.flatMap(({ text }) => /^[^;]*(?=;)/.exec(text) ?? []));
    const stacks = this.#undecided.filter(
      (row) => roots.size === 0 || roots.has(row.text.split(";", 1)[0]) || isPlainFrame(row),
    );
    return stacks.length > 0 && stacks.every(({ text }) => splitWeight(text)) ? 2 : 1;
  }

  /** Begins with the number of columns that the rows suggest, and says so unless it is one. */
  #beginByGuess(): CaptureWriter {
    if (this.#guessColumns() === 1) return this.#begin(1);
    const rows = this.#undecided.filter(({ text }) => splitWeight(text));
    if (rows.every(({ text }) => splitWeight(splitWeight(text)?.text ?? ""))) {
      this.#input.fail("each stack ends in three numbers or more, and at most two can be weights", {
        position: { line: rows[0].line },
        hint: (spell) =>
          "If they are all weights, as in Austin's full mode, keep one: sed -E 's/( -?[0-9]+){2}$//' FILE " +
          `keeps the first of three. If names end in numbers, say how many weights follow (${spell("weightColumns", "N")}).`,
      });
    }
    this.#out.warn(
      "weight-columns",
      (spell) =>
        'each stack ends in two numbers, which are taken for the weights "before" and "after". ' +
        `If the first belongs to the name, say so (${spell("weightColumns", 1)}); ${spell("weightColumns", 2)} confirms the guess.`,
    );
    return this.#begin(2);
  }

  #isCut(text: string): boolean {
    if (isComment(text)) return false;
    const weighted = splitWeight(text);
    const columns = this.#capture?.origin.metrics.length ?? this.#guessColumns();
    if (weighted && (columns === 1 || splitWeight(weighted.text))) return false;
    const root = this.#names.at(0) ?? this.#undecided.at(-1)?.text ?? "";
    return /;(?! )/.test(text) || root.startsWith(text);
  }

  #begin(columns: number): CaptureWriter {
    const { metric } = this.#layout;
    const metrics =
      columns === 1 ? [metric] : ["before", "after"].map((name) => ({ ...metric, name }));
    this.#capture = this.#out.begin({ metrics, defaultMetric: metrics.at(-1)?.name });
    for (const row of this.#undecided) this.#emit(row, this.#capture);
    this.#undecided = [];
    return this.#capture;
  }

  #emit({ text, weight, line }: Row, capture: CaptureWriter): void {
    const { factor } = this.#layout;
    const values = [weight * factor];
    if (capture.origin.metrics.length === 2) {
      const first = isNumber(text) ? { text: "", weight: Number(text) } : splitWeight(text);
      if (!first && !text.includes(";")) {
        return this.#odd.skip(`${text} ${weight}`, line, !looksLikeConsole(text));
      }
      if (!first) {
        this.#input.fail("this stack has one weight, where two were expected", {
          position: { line },
          hint: (spell) =>
            `If the number before each weight belongs to a name, say so (${spell("weightColumns", 1)}).`,
        });
      }
      values.unshift(first.weight * factor);
      text = first.text;
    }
    if (values.some((value) => Math.abs(value) > LARGEST_WEIGHT)) {
      this.#input.fail("the weight is too large to be a measurement", { position: { line } });
    }
    const names = text.split(";", Math.min(this.#input.limits.stackDepth + 2, 2 ** 31));
    // Some profilers end every frame with a semicolon, the last one too.
    if (names.at(-1) === "") names.pop();
    this.#input.checkLimit("stackDepth", names.length, { line });
    if (names.length === 0 || !this.#lone.holds(names, values, line))
      this.#sample(names, values, capture);
  }

  #sample(names: string[], values: number[], capture: CaptureWriter): void {
    this.#stacks++;
    capture.sample({ stack: this.#stackOf(names), values });
  }

  #stackOf(names: string[]): Stack {
    this.#stack = names.map((name, depth) =>
      name === this.#names[depth] ? this.#stack[depth] : this.#frameNamed(name),
    );
    this.#names = names;
    return this.#out.stack(this.#stack);
  }

  #frameNamed(name: string): Frame {
    let frame = this.#frames.get(name);
    if (!frame) {
      // A slice would keep the whole chunk of input that it was cut from in memory.
      const copy = structuredClone(name);
      this.#frames.set(copy, (frame = this.#out.frame({ func: { name: copy.trim() } })));
    }
    return frame;
  }
}

/** True for a row such as `idle 3`, which reads neither like console text nor like weights alone. */
function isPlainFrame({ text, weight }: Row): boolean {
  return !looksLikeConsole(text) && !isNumber(text) && Number.isInteger(weight);
}
