import type { Input, Output } from "@profpipe/core";
import { isFrame, parseHeader, parsePreamble, parseRow, type Preamble, type Row } from "./lines.js";
import { Totals } from "./totals.js";

/** Takes a row and its frames, innermost first. */
type Visit = (row: Row, frames: readonly string[]) => void;

const ROW_BEGINNING = /^(?:(?:alloc|cast|dynfield|dyncall)\b|\d+(?: \S+(?: \(.*)?)?$)/;

/** Groups the lines of a dump into rows, and passes over console lines above and below it. */
export class RowReader {
  preamble: Preamble | undefined;
  readonly #input: Input;
  readonly #visit: Visit;
  readonly #totals = new Totals();
  #row: Row | undefined;
  #frames: string[] = [];
  #rowIndent = "";
  #frameIndent: string | undefined;
  /** True once a header, a row or `Nothing` has been seen. */
  #hasBegun = false;
  /** The first line of other text after that. */
  #strayLine: number | undefined;
  #skipped = 0;
  #lastLine = "";
  #hasWholeFrames = false;

  constructor(input: Input, visit: Visit) {
    this.#input = input;
    this.#visit = visit;
  }

  async read(out: Output): Promise<void> {
    const input = this.#input;
    const { terminated } = await input.lines((line, number, isWhole) => {
      this.#add(line, number, isWhole);
    });
    const cutIn = terminated ? undefined : this.#dropCutLine();
    this.#flush();
    if (!this.#hasBegun && this.#skipped > 0) {
      input.fail('expected "N total allocs (B bytes)" or a row', { position: { line: 1 } });
    }
    if (!this.#hasBegun && this.preamble) input.truncated("the dump has no rows");
    this.#totals.check(input);
    if (cutIn) input.truncated(`the dump ends in the middle of ${cutIn}`);
    if (this.#skipped > 0) {
      out.warn("skipped-text", `skipped ${this.#skipped} line(s) of text around the dump`);
    }
  }

  #add(line: string, number: number, isWhole: boolean): void {
    this.#lastLine = line;
    const text = line.trim();
    if (text === "") return;
    const indent = line.slice(0, line.length - line.trimStart().length);
    // The usual line first: a frame, indented like those before it.
    const isAligned = indent === this.#frameIndent && indent !== this.#rowIndent;
    if (!isAligned || this.#strayLine !== undefined || (isWhole && this.#isProse(text))) {
      if (this.#addHeading(text, indent)) return;
      const isFirstFrame =
        this.#frameIndent === undefined && indent.length > this.#rowIndent.length;
      const belongs = this.#strayLine === undefined && isFirstFrame;
      if (!this.#row || !(belongs || isFrame(text))) return this.#skip(text, indent, number);
      this.#accept();
      this.#frameIndent ??= indent;
    }
    this.#hasWholeFrames ||= isFrame(text);
    this.#input.checkLimit("stackDepth", this.#frames.push(text));
  }

  /** Such as the report of `time -v`, which is indented just like the frames of an `alloc.dump`. */
  #isProse(text: string): boolean {
    return this.#hasWholeFrames && text.includes(" ") && !/(?::-?\d+\)|\])$/.test(text);
  }

  /** Takes a header or the first line of a row. False if the text is neither. */
  #addHeading(text: string, indent: string): boolean {
    const preamble = this.#hasBegun ? undefined : parsePreamble(text);
    if (preamble) {
      this.preamble = preamble;
      return true;
    }
    if (text === "Nothing" && !this.#hasBegun) return (this.#hasBegun = true);
    const header = parseHeader(text);
    if (header) {
      if (this.#row || !this.#totals.addHeader(header)) {
        this.#input.fail("a second dump begins here", { hint: "Put each in a file of its own." });
      }
      this.#accept();
      return true;
    }
    const row = parseRow(text);
    if (!row) return false;
    if (Math.min(row.count, row.bytes) < -(2 ** 31))
      this.#input.fail("a figure does not fit in 32 bits");
    this.#accept();
    this.#flush();
    this.#row = row;
    this.#rowIndent = indent;
    return true;
  }

  #accept(): void {
    this.#hasBegun = true;
    if (this.#strayLine === undefined) return;
    this.#input.fail("expected a row or a frame", { position: { line: this.#strayLine } });
  }

  #skip(text: string, indent: string, number: number): void {
    if (indent !== "" && isFrame(text)) this.#input.fail("a frame comes before the first row");
    this.#skipped++;
    if (this.#hasBegun) this.#strayLine ??= number;
  }

  /** If the last line is the beginning of a row or a frame, forgets it and says which. */
  #dropCutLine(): "a row" | "a frame" | undefined {
    const text = this.#lastLine.trim();
    if (this.#strayLine !== undefined) {
      // A header's sums tell more surely whether a row is missing.
      return !this.#totals.hasHeader && ROW_BEGINNING.test(text) ? "a row" : undefined;
    }
    // Only the dump's other frames can tell what a whole one looks like.
    if (!this.#row || !this.#hasWholeFrames || isFrame(text)) return undefined;
    if (text === "") return this.#lastLine.includes("\t") ? "a frame" : undefined;
    if (this.#frames.pop() !== undefined) return "a frame";
    this.#row = undefined;
    return "a row";
  }

  #flush(): void {
    if (!this.#row) return;
    this.#totals.addRow(this.#row);
    this.#visit(this.#row, this.#frames);
    this.#frames = [];
  }
}
