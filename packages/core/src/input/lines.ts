import type { Output } from "../plugins/output.js";
import { CR, LF } from "./ascii.js";
import type { Input, LinesSummary } from "./input.js";
import { type ByteWindow, decodeUtf8 } from "./window.js";

/** What a crash or a full disk leaves in place of text. One alone may only end a C string. */
const ZEROS = "\0\0";
const ARCHIVES = [
  ["tar", "\0ustar", 256],
  ["zip", "PK\x03\x04", 0],
] as const;

type Visit = Parameters<Input["lines"]>[0];

export class LineReader {
  /** The number of the line being read. */
  line = 1;
  readonly #window: ByteWindow;
  readonly #input: Input;
  readonly #warn: Output["warn"];
  #hasZeros = false;

  constructor(window: ByteWindow, input: Input, warn: Output["warn"]) {
    this.#window = window;
    this.#input = input;
    this.#warn = warn;
  }

  async read(visit: Visit): Promise<LinesSummary> {
    const window = this.#window;
    let searched = 0;
    while (await window.extend()) {
      const end = lastLineEnd(window.bytes, window.start + searched, window.end);
      if (end >= 0) this.#visitUpTo(end + 1, visit, true);
      // A final CR is searched again: its LF may be in the next chunk.
      searched = Math.max(0, window.end - window.start - 1);
    }
    const last = window.start < window.end ? window.bytes[window.end - 1] : LF;
    const terminated = last === LF || last === CR;
    this.#visitUpTo(window.end, visit, terminated);
    const count = this.line - 1;
    this.line = Math.max(1, count);
    return { count, terminated };
  }

  #visitUpTo(end: number, visit: Visit, terminated: boolean): void {
    const window = this.#window;
    if (this.line === 1) this.#refuseArchive();
    const text = decodeUtf8(window.bytes, window.start, end);
    window.start = end;
    const lines = text.includes("\r") ? text.split(/\r?\n|\r/) : text.split("\n");
    if (lines.at(-1) === "") lines.pop();
    if (!this.#hasZeros && text.includes(ZEROS)) this.#warnOfZeros(lines);
    const { tokenBytes } = this.#input.limits;
    const unterminated = terminated ? -1 : this.line + lines.length - 1;
    for (const line of lines) {
      if (line.length > tokenBytes) this.#input.checkLimit("tokenBytes", line.length);
      visit(line, this.line, this.line !== unterminated);
      this.line++;
    }
  }

  /** An archive keeps text as it is, so its headers would pass for parts of lines. */
  #refuseArchive(): void {
    const { bytes, end } = this.#window;
    for (const [kind, magic, at] of ARCHIVES) {
      if (decodeUtf8(bytes, at, Math.min(end, at + magic.length)) !== magic) continue;
      const hint = "Unpack it, and give the capture that is inside.";
      this.#input.fail(`this is a ${kind} archive, which profpipe does not read`, { hint });
    }
  }

  #warnOfZeros(lines: readonly string[]): void {
    this.#hasZeros = true;
    const line = this.line + lines.findIndex((each) => each.includes(ZEROS));
    const message = `line ${line} has a run of zero bytes, as a file has where its writing failed`;
    this.#warn("zero-bytes", message, { incomplete: true });
  }
}

function lastLineEnd(bytes: Uint8Array, from: number, to: number): number {
  let at = bytes[to - 1] === CR ? to - 2 : to - 1;
  while (at >= from && bytes[at] !== LF && bytes[at] !== CR) at--;
  return at >= from ? at : -1;
}
