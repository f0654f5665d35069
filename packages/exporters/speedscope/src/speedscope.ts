import {
  encodeText,
  type Exporter,
  type Options,
  ProfpipeError,
  type Stacks,
} from "@profpipe/core";
import { fileText } from "./file.js";

/** Options of {@link speedscope}. The defaults keep a file within what speedscope can open. */
export interface SpeedscopeOptions {
  /** A deeper stack keeps its outer frames and its innermost one. The default is 1,000. */
  readonly maxFrames?: number;
  /** Beyond this many callees of one frame, the smallest become `(other)`. The default is 5,000. */
  readonly maxSiblings?: number;
}

/**
 * Writes a speedscope file. Samples in time order keep it, with a profile for each thread; other
 * data has a profile for each metric, and a diff has two, `grew` and `shrank`.
 *
 * @example
 * ```ts
 * await write(read("profile.out", luauCpu()), speedscope(), "cpu.speedscope.json");
 * ```
 */
export function speedscope(options: SpeedscopeOptions = {}): Exporter<Stacks> {
  return {
    apiVersion: 1,
    name: "speedscope",
    howToOpen: (path) => `Open it with: npx speedscope ${path}`,
    description: "A speedscope file, in time order where the capture has it",
    accepts: ["stacks"],
    extensions: [".speedscope.json", ".speedscope"],
    collect: { labels: ["process", "thread"], keepOrder: true, accounts: true },
    options: {
      maxFrames: {
        type: "number",
        description: "the most frames in one stack of a speedscope file",
        value: options.maxFrames ?? 1000,
      },
      maxSiblings: {
        type: "number",
        description: "the most callees of one frame in a speedscope file",
        value: options.maxSiblings ?? 5000,
      },
    },
    export(report, given) {
      const maxFrames = atLeast(3, given, "maxFrames");
      const maxSiblings = atLeast(2, given, "maxSiblings");
      return encodeText(fileText(report, maxFrames, maxSiblings));
    },
  };
}

function atLeast(least: number, options: Options, name: string): number {
  const value = options.number(name) ?? Infinity;
  if (value >= least) return Math.floor(value);
  const reason = `the option "${name}" of speedscope must be at least ${least}, not ${value}`;
  throw new ProfpipeError("usage", reason);
}
