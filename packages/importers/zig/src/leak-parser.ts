import type { Frame, Input, Output, Stack } from "@profpipe/core";
import { testAfter } from "./test-names.js";
import { isEntry, parseFrame } from "./trace-frame.js";

// What comes before these is up to the program's log function and to `zig build`.
const HEADERS = [
  /memory address 0x[0-9a-f]{1,16} leaked:$/,
  // SafeAllocator, which alone gives the size. A large block has no colon.
  /leaked \[addr: [0-9a-fx]{1,18}, len: (\d{1,15}) [^\]]{0,60}\] allocated at:?$/,
  // The first releases of GeneralPurposeAllocator.
  /(?:\(gpa\)|\(err\)): Memory leak detected:$/,
];
/** Said instead of a trace, or after it. */
const NOTICE = /^(?:Unable to print stack|Cannot print stack|\(empty stack|\(.{0,24}additional st)/;

/** What a leak's first line has in any wording, or when other output has run into it. */
const LIKE_A_HEADER = /\bmemory address 0x\w+ leaked|\bleaked \[addr/;

/** The beginning of a frame that a terminal has wrapped. */
const WRAPPED = /^(?:\/|[A-Z]:\\|\?\?\?)|:\d+:\d/;

const IN_A_TRACE = "the input ends in the stack trace of a leak";

export function matchHeader(line: string): RegExpExecArray | undefined {
  if (!line.endsWith(":") && !line.endsWith(" at")) return undefined;
  return HEADERS.map((header) => header.exec(line)).find((match) => match !== null);
}

/** The leaks of one stack in one test. */
export interface Leaks {
  readonly stack: Stack;
  readonly test: string | undefined;
  count: number;
  bytes: number;
}

/** The leak whose trace is being read. */
interface OpenLeak {
  readonly bytes: number | undefined;
  readonly test: string | undefined;
  /** Innermost first. */
  readonly frames: Frame[];
  /** What the latest line that was not blank held. */
  last: "header" | "frame" | "source" | "caret" | "notice";
  /** That of the latest frame. */
  indent: number;
  /** True after a line that is source only if a caret follows. */
  isDoubtful: boolean;
}

/**
 * A trace is frames, each perhaps with a line of source and a caret. Any other text ends it, so
 * that the trace of a panic below is not taken for more frames. Blank lines end nothing: `zig build`
 * drops them and pasting adds them.
 */
export class LeakParser {
  readonly leaks: Map<string, Leaks> = new Map();
  hasSizes = true;
  readonly #input: Input;
  readonly #out: Output;
  readonly #frames = new Map<string, Frame>();
  #open: OpenLeak | undefined;
  #header = "";
  #test: string | undefined;
  #hasUnreadLeak = false;
  #hasTraces = false;
  /** True when a blank line has come since the latest text. Zig ends each trace with one. */
  #isAfterBlank = false;

  constructor(input: Input, out: Output) {
    this.#input = input;
    this.#out = out;
  }

  take(line: string, terminated: boolean): void {
    const text = line.trimStart();
    if (text === "") {
      this.#isAfterBlank ||= terminated;
      return;
    }
    this.#test = testAfter(text, this.#test);
    const header = matchHeader(text);
    if (header) {
      this.#close();
      const bytes = header.at(1) === undefined ? undefined : Number(header[1]);
      this.#open = {
        bytes,
        test: this.#test,
        frames: [],
        last: "header",
        indent: 0,
        isDoubtful: false,
      };
      this.#header = text;
    } else {
      if (!terminated) this.#checkLastLine(text);
      const indent = line.length - text.length;
      if (this.#open && !this.#continues(this.#open, text, indent)) this.#close();
      if (!this.#open) this.#checkIsNoHeader(text);
    }
    this.#isAfterBlank = false;
  }

  end(): void {
    const open = this.#open;
    // A release build prints no traces, and a pasted report seldom has its last blank line.
    const lacksTraces = !this.#hasTraces && (this.#isAfterBlank || this.leaks.size > 0);
    if (open?.last === "header" && !lacksTraces) this.#input.truncated(IN_A_TRACE);
    if (
      open?.frames.length &&
      open.last !== "notice" &&
      !this.#isAfterBlank &&
      !open.frames.some(isEntry)
    ) {
      this.#out.warn("maybe-cut", "the input ends in a stack trace, so it may be cut short", {
        incomplete: true,
      });
    }
    this.#close();
  }

  /** A last line without a line end is either whole, such as a prompt, or the place of a cut. */
  #checkLastLine(text: string): void {
    if (shapeOf(this.#header).startsWith(shapeOf(text))) {
      this.#close();
      this.#input.truncated("the input ends in the first line of a leak");
    }
    const isWhole = text === "^" || NOTICE.test(text) || this.#frameOn(text) !== undefined;
    if (this.#open && !this.#isAfterBlank && !isWhole) this.#input.truncated(IN_A_TRACE);
  }

  #continues(open: OpenLeak, text: string, indent: number): boolean {
    if (text === "^") {
      open.last = "caret";
      open.isDoubtful = false;
      return true;
    }
    if (open.isDoubtful) return false;
    const frame = this.#frameOn(text);
    if (frame) {
      this.#input.checkLimit("stackDepth", open.frames.push(frame));
      open.last = "frame";
      open.indent = indent;
    } else if (NOTICE.test(text)) open.last = "notice";
    else if (open.last === "frame") {
      open.last = "source";
      const { line, column } = open.frames[open.frames.length - 1];
      open.isDoubtful = indent <= open.indent && (column > 0 || line === 0);
    } else if (open.last === "header" && (this.#hasTraces || WRAPPED.test(text))) {
      this.#input.fail("expected the stack trace of a leak, as FILE:LINE:COLUMN: 0x... in NAME", {
        hint: "If a terminal wrapped the long lines, redirect standard error to a file instead.",
      });
    } else return this.#checkIsNoFrame(text);
    return true;
  }

  /** Where a frame may stand, a line that begins like one is a damaged one. */
  #checkIsNoFrame(text: string): false {
    const isCutPath = !this.#isAfterBlank && /^(?:\/|[A-Z]:\\)\S*$/.test(text);
    if (isCutPath || /:\d+: 0x/.test(text)) this.#input.fail("this frame is damaged or cut");
    return false;
  }

  #checkIsNoHeader(text: string): void {
    if (this.#hasUnreadLeak || !LIKE_A_HEADER.test(text)) return;
    this.#hasUnreadLeak = true;
    const message = `skipped what seems to be a leak: ${JSON.stringify(text.slice(0, 100))}`;
    this.#out.warn("invalid-lines", message, { incomplete: true });
  }

  #frameOn(text: string): Frame | undefined {
    if (!text.endsWith(")")) return undefined;
    let frame = this.#frames.get(text);
    if (frame) return frame;
    const init = parseFrame(text);
    if (init) this.#frames.set(text, (frame = this.#out.frame(init)));
    return frame;
  }

  #close(): void {
    if (!this.#open) return;
    const { frames, bytes, test } = this.#open;
    this.#open = undefined;
    const stack = this.#out.stack(frames.reverse());
    const key = `${stack?.id} ${test}`;
    const sum = this.leaks.get(key) ?? { stack, test, count: 0, bytes: 0 };
    this.leaks.set(key, sum);
    sum.count++;
    sum.bytes += bytes ?? 0;
    this.#hasTraces ||= stack !== null;
    this.hasSizes &&= bytes !== undefined;
  }
}

/** A line with its addresses and sizes made alike. */
function shapeOf(line: string): string {
  return line.replace(/\b\d[0-9a-fx]*/g, "0");
}
