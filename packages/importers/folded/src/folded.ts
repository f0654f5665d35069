import { type Importer, type Metric, metrics, type Sample } from "@profpipe/core";
import { detectFolded } from "./detect.js";
import { FoldedReader } from "./reader.js";

/** Options of {@link foldedImporter}. */
export interface FoldedImporterOptions {
  /** How many weights end a line. By default two if every stack has two, and otherwise one. */
  readonly weightColumns?: 1 | 2;
  /** What the weights measure, which the format does not say. The default is `samples`. */
  readonly weightUnit?:
    "samples" | "bytes" | "nanoseconds" | "microseconds" | "milliseconds" | "seconds";
}

const UNITS: Record<NonNullable<FoldedImporterOptions["weightUnit"]>, [Metric, factor: number]> = {
  samples: [metrics.samples, 1],
  bytes: [metrics.bytes, 1],
  nanoseconds: [metrics.time, 1],
  microseconds: [metrics.time, 1e3],
  milliseconds: [metrics.time, 1e6],
  seconds: [metrics.time, 1e9],
};

/**
 * Reads folded stacks, such as `main;parse 12`. With two weights a line, the metrics are `before`
 * and `after`.
 *
 * @example
 * ```ts
 * read("perf.folded", foldedImporter()).pipe(flat());
 * ```
 */
export function foldedImporter(options: FoldedImporterOptions = {}): Importer<Sample> {
  return {
    apiVersion: 1,
    name: "folded",
    description: "Folded stacks: a stack and its weight on each line",
    howToCapture: "py-spy record --format raw, " + "or async-profiler's -o collapsed.",
    whyEmpty: "The profiler probably took no samples, or recorded no call stacks.",
    options: {
      weightColumns: {
        type: "number",
        choices: ["1", "2"],
        description: "how many weights end a line of folded stacks",
        value: options.weightColumns,
      },
      weightUnit: {
        type: "string",
        choices: Object.keys(UNITS),
        description: "what the weights of folded stacks measure",
        value: options.weightUnit ?? "samples",
      },
    },
    detect: detectFolded,
    async read(input, out, given) {
      const [metric, factor] = UNITS[given.string("weightUnit") as keyof typeof UNITS];
      const columns = given.number("weightColumns");
      await new FoldedReader(input, out, { metric, factor, columns }).read();
    },
  };
}
