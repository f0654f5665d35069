import type { Input, Output } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import {
  type Call,
  type Header,
  lastCallIn,
  locate,
  parseCall,
  parseTimedHeader,
  parseUntimedHeader,
  withoutTrailer,
} from "./lines.js";
import { Samples } from "./samples.js";

/** Compiled code has few distinct lines, but a JIT makes ever new ones. */
const MOST_CACHED = 1 << 18;

/** Puts lines together into samples. A sample ends where the next begins, so blank lines do not matter. */
export class SampleReader {
  readonly samples: Samples = new Samples();
  readonly #input: Input;
  /** By a line's text. */
  readonly #cache = new Map<string, Call>();
  readonly #located = new Map<Call, Map<string, Call | undefined>>();
  #header: Header | undefined;
  /** Of the open sample, innermost first. */
  #calls: Call[] = [];
  /** True while its one call is that of its header. */
  #isAlone = false;
  /** A line that is a header if a call follows, and else is text. */
  #candidate: { header: Header; line: number } | undefined;
  /** The events that have stacks, and whose headers name data: that is no call where a stack is empty. */
  readonly #withAddresses = new Set<string | undefined>();
  #isTimed = false;
  #hasPrograms = false;
  #skipped = 0;
  #firstSkipped = 0;
  /** The first line from which a sample, or a part of one, was lost. */
  #firstLost = 0;

  constructor(input: Input) {
    this.#input = input;
  }

  take(line: string, number: number, terminated: boolean): void {
    const known = this.#cache.get(line);
    if (known) return this.#addCall(known, number);
    if (line === "") return;
    const header = parseTimedHeader(line);
    if (!terminated) this.#checkLast(line, header);
    if (header) {
      this.#isTimed = true;
      return this.#begin(header, number);
    }
    if (/^\s*(?:$|#|\|\d)/.test(line) || withoutTrailer(line) === "") return;

    const untimed = this.#isTimed || line.startsWith("\t") ? undefined : parseUntimedHeader(line);
    if (untimed && this.#isHeader(untimed)) return this.#begin(untimed, number);
    const call = this.#callOf(line);
    if (call) return this.#addCall(call, number);
    if (this.#locateLast(line)) return;

    this.#end();
    if (untimed) this.#candidate = { header: untimed, line: number };
    else this.#skip(number);
    if (/\blost \d/.test(line)) this.#firstLost ||= number;
  }

  finish(): void {
    this.#end();
    if (this.samples.length > 0 || this.#skipped === 0) return;
    this.#input.fail("no line begins a sample", {
      position: { line: this.#firstSkipped },
      hint: "Run perf script with its usual fields, or at least with -F comm,ip,sym.",
    });
  }

  warnOfSkipped(out: Output): void {
    if (this.#skipped > 0) {
      out.warn(
        "skipped-text",
        `skipped ${this.#skipped} line(s) of other text, the first at line ${this.#firstSkipped}`,
      );
    }
    if (this.#firstLost > 0) {
      out.warn("lost-samples", `samples or calls were lost, first at line ${this.#firstLost}`, {
        incomplete: true,
      });
    }
  }

  /** True if more than its place speaks for a line without a time. */
  #isHeader({ event, rest }: Header): boolean {
    const isKnown =
      event !== "" && (event === this.#header?.event || this.samples.events.has(event));
    return isKnown || this.#callIn(rest) !== undefined;
  }

  #begin(header: Header, number: number): void {
    this.#end();
    // With --show-lost-events and the like, perf prints records that are no samples.
    if (/^\s*PERF_RECORD_/.test(header.event || header.rest)) {
      if (header.rest.includes("PERF_RECORD_LOST")) this.#firstLost ||= number;
      return;
    }
    // So does -F +metric, in a line that begins like the sample before it.
    if (header.event === "metric") return;
    this.#header = header;
    const call = header.rest.length > 1 ? this.#callIn(header.rest) : undefined;
    this.#isAlone = call !== undefined;
    if (call) this.#calls.push(call);
  }

  #addCall(call: Call, number: number): void {
    if (this.#candidate) {
      this.#header = this.#candidate.header;
      this.#candidate = undefined;
    } else if (!this.#header) {
      this.#firstLost ||= number;
      return this.#skip(number);
    }
    if (this.#isAlone) {
      this.#calls.length = 0;
      this.#withAddresses.add(this.#header.event);
    }
    this.#isAlone = false;
    if (this.#calls.push(call) > this.#input.limits.stackDepth) {
      this.#input.checkLimit("stackDepth", this.#calls.length);
    }
  }

  #locateLast(line: string): boolean {
    const last = this.#calls.at(-1);
    if (!last) return false;
    const places = cached(this.#located, last, () => new Map<string, Call | undefined>());
    const located =
      places.get(line) ?? cached(places, structuredClone(line), (text) => locate(last, text));
    if (located) this.#calls[this.#calls.length - 1] = located;
    return located !== undefined;
  }

  #end(): void {
    if (this.#candidate) this.#skip(this.#candidate.line);
    if (this.#isAlone && this.#withAddresses.has(this.#header?.event)) this.#calls.length = 0;
    if (this.#header) this.samples.add(this.#header, this.#calls);
    this.#calls.length = 0;
    this.#header = this.#candidate = undefined;
    this.#isAlone = false;
  }

  /** The call in what follows a header's fields, where a tracepoint's arguments or a data address may come first. */
  #callIn(rest: string): Call | undefined {
    return this.#cache.get(rest) ?? this.#callOf(lastCallIn(rest));
  }

  #callOf(text: string): Call | undefined {
    const known = this.#cache.get(text);
    if (known || !parseCall(text)) return known;
    if (this.#cache.size >= MOST_CACHED) {
      this.#cache.clear();
      this.#located.clear();
    }
    // A slice would keep the whole chunk of input that it was cut from in memory.
    const call = cached(this.#cache, structuredClone(text), (copy) => parseCall(copy) as Call);
    this.#hasPrograms ||= call.dso !== undefined;
    return call;
  }

  /** A cut in a line shows by what the line lacks: its call, or the program that other calls had. */
  #checkLast(line: string, header: Header | undefined): void {
    const hasCall = header ? header.rest.trim() !== "" : /^\s+[\da-f]+(?: |$)/.test(line);
    const lacksEvent = header?.event === "";
    if (!hasCall && !lacksEvent) return;
    const call = header ? this.#callIn(header.rest) : parseCall(line);
    if (call && (call.dso !== undefined || call.inlined || !this.#hasPrograms)) return;
    if (header) this.#end();
    this.#input.truncated("the last line is not whole");
  }

  #skip(line: number): void {
    this.#skipped++;
    this.#firstSkipped ||= line;
  }
}
