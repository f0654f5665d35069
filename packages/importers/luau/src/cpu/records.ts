import type { Input, LinesSummary, Output } from "@profpipe/core";
import { lacksLine, splitFrames } from "./frames.js";

/** A line of the profile, or several where a chunk's name has line breaks. */
export interface StackRecord {
  readonly microseconds: number;
  /** Innermost first. */
  readonly frames: string[];
  readonly line: number;
}

/** Luau cuts a chunk's name at 255 bytes, so a longer stretch without a frame's end is no frame. */
const LONGEST_FRAME = 4096;
const EXPECTED = "expected TICKS SOURCE,NAME,LINE;...";

/** Joins the lines of a profile into records, and passes over console lines above and below. */
export class RecordReader {
  readonly #input: Input;
  readonly #visit: (record: StackRecord) => void;
  /** The latest record. It waits for the next line, since the end of the input may have cut it. */
  #record: StackRecord | undefined;
  /** The beginning of that record's last frame, if it is unfinished. */
  #rest: string | undefined;
  #hasRecords = false;
  #skipped = 0;
  /** The first line of other text that follows a record. */
  #strayLine: number | undefined;
  #lastLine = "";

  constructor(input: Input, visit: (record: StackRecord) => void) {
    this.#input = input;
    this.#visit = visit;
  }

  async read(out: Output): Promise<LinesSummary> {
    const summary = await this.#input.lines((line, number) => {
      this.#lastLine = line.trim();
      if (this.#lastLine !== "") this.#add(line.trimEnd(), number);
    });
    const isCut = this.#isCut(summary.terminated);
    if (isCut || (!summary.terminated && /^\d+$/.test(this.#lastLine))) {
      if (!isCut) this.#flush();
      this.#input.truncated("the profile ends in the middle of a stack");
    }
    this.#flush();
    if (this.#skipped === 0) return summary;
    if (!this.#hasRecords) this.#input.fail(EXPECTED, { position: { line: 1 } });
    out.warn("skipped-text", `skipped ${this.#skipped} line(s) of text around the profile`);
    return summary;
  }

  /** Whether the end of the input has cut the latest record. */
  #isCut(terminated: boolean): boolean {
    const last = this.#record?.frames.at(-1);
    if (this.#rest === undefined) return !terminated && last !== undefined && lacksLine(last);
    // Without a single frame, this may as well be a console line that begins with a number.
    return last !== undefined || (!terminated && !this.#rest.includes("\n"));
  }

  #add(line: string, number: number): void {
    const { stackDepth } = this.#input.limits;
    const start = /^\s*(\d{1,15})[ \t]/.exec(line);
    if (start) {
      this.#flush();
      this.#record = { microseconds: Number(start[1]), frames: [], line: number };
      this.#rest = splitFrames(line.slice(start[0].length), this.#record.frames, stackDepth);
    } else if (this.#record && this.#rest !== undefined && this.#rest.length < LONGEST_FRAME) {
      this.#rest = splitFrames(`${this.#rest}\n${line}`, this.#record.frames, stackDepth);
    } else {
      this.#flush();
      this.#skip(line, number);
    }
  }

  #flush(): void {
    const record = this.#record;
    const rest = this.#rest;
    this.#record = this.#rest = undefined;
    if (record === undefined) return;
    if (rest !== undefined && record.frames.length === 0) return this.#skip(rest, record.line);
    const faultyLine = this.#strayLine ?? (rest === undefined ? undefined : record.line);
    if (faultyLine !== undefined) this.#input.fail(EXPECTED, { position: { line: faultyLine } });
    this.#input.checkLimit("stackDepth", record.frames.length, { line: record.line });
    this.#hasRecords = true;
    this.#visit(record);
  }

  #skip(text: string, line: number): void {
    // Frames mean a damaged record, whose time would be lost.
    const isRecord =
      /,\w*,\d+(?:;|$)/.test(text) || (/^\s*-?\d/.test(text) && /,\w*,(?:;|$)/.test(text));
    if (isRecord) this.#input.fail(EXPECTED, { position: { line } });
    this.#skipped += text.split("\n").length;
    if (this.#hasRecords) this.#strayLine ??= line;
  }
}
