import type { Demangler, Head, Importer, Sample } from "@profpipe/core";
import { emitSamples } from "./emit.js";
import { SampleReader } from "./reader.js";
import { runtime } from "./runtime.js";

/** Options of {@link perfScript}. */
export interface PerfScriptOptions {
  /** For the C++ and Rust names that perf left mangled. */
  readonly demangler?: Demangler;
}

/**
 * Reads the output of `perf script`, with any choice of fields that has `ip` and `sym`. Each event
 * type is a metric beside `samples`, and samples have the labels `process`, `thread` and `mode`.
 *
 * @example
 * ```ts
 * read("perf.txt", perfScript()).pipe(flat({ metric: "cycles" }));
 * ```
 */
export function perfScript({ demangler }: PerfScriptOptions = {}): Importer<Sample> {
  return {
    apiVersion: 1,
    name: "perf-script",
    runtime,
    description: "The output of Linux perf's perf script",
    howToCapture: "Run `perf record -g PROGRAM`, then `perf script > perf.txt`.",
    whyEmpty:
      "The program was probably idle or ended before the first sample. In a virtual machine, record with -e cpu-clock.",
    detect,
    async read(input, out) {
      const reader = new SampleReader(input);
      try {
        await input.lines((line, number, terminated) => reader.take(line, number, terminated));
        reader.finish();
      } catch (error) {
        out.recover(error);
      }
      reader.warnOfSkipped(out);
      await emitSamples(reader.samples, demangler, out);
    },
  };
}

const BANNER = /^[ \t]*# (?:captured on|perf version) *:/m;
const SIGNS = [
  // A thread, a time and an event.
  /^[^\n"{]{0,99}\d(?: \[\d+\])? +\d+\.\d{6}(?:\d{3})?:[ \t]+(?:\d+ +)?[a-z][\w:/=,.-]*:(?: |\r?$)/m,
  // A call as perf indents it; or with its program, on a line of its own or after an event.
  /^\t(?=[ \da-f]{16} \S) *[\da-f]+ /m,
  /(?:^[ \t]{1,32}[\da-f]{4,16}|(?:^|[a-z]: {1,16})[\da-f]{6,16}) \S.{0,999} \((?:\/[^\n:]{1,999}|\[[\w.]+\])\) *\r?$/m,
];

function detect({ text }: Head): boolean | "maybe" {
  if (BANNER.test(text) || SIGNS.some((sign) => sign.test(text))) return true;
  // A sample without a stack, whose address is padded. A table of figures has no letters there.
  const padded =
    /^ *\S[^\n]{0,99} (?=[ \da-f]{16} [^\s\d]) +(?=\d*[a-f]|\d+ \S+\r?$)[\da-f]{6,} \S/m;
  return padded.test(text) && "maybe";
}
