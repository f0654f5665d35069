import type { ProfileEvent } from "../events/event.js";
import type { Input } from "../input/input.js";
import type { ImporterOptions, OptionSpecs } from "./options.js";
import type { Output } from "./output.js";
import type { Runtime } from "./runtime.js";

/** The beginning of an input, unzipped and decoded: 64 KiB, or more if nothing is sure of that. */
export interface Head {
  readonly bytes: Uint8Array;
  /** `bytes` as UTF-8. */
  readonly text: string;
  /** True when this is all of the input. Otherwise the last line is probably cut. */
  readonly complete: boolean;
}

/**
 * Turns one format into events of type `E`.
 *
 * @example Reads lines such as `main 12`.
 * ```ts
 * const ticks: Importer<Sample> = {
 *   apiVersion: 1,
 *   name: "ticks",
 *   detect: (head) => /^\w+ \d+$/m.test(head.text),
 *   async read(input, out) {
 *     const capture = out.begin({ metrics: [metrics.samples] });
 *     await input.lines((line) => {
 *       const [, name, count] = /^(\w+) (\d+)$/.exec(line) ?? input.fail("expected NAME COUNT");
 *       capture.sample({ stack: out.stack([out.frame({ func: { name } })]), values: [+count] });
 *     });
 *   },
 * };
 * ```
 */
export interface Importer<E extends ProfileEvent = ProfileEvent> {
  readonly apiVersion: 1;
  /** The format's name. `--format luau` also selects `luau-heap` and `luau-cpu`. */
  readonly name: string;
  /** One line on what the format is. */
  readonly description?: string;
  /** How to get such a file from a program. */
  readonly howToCapture?: string;
  /** What probably was not switched on, when a capture has no events. */
  readonly whyEmpty?: string;
  readonly options?: OptionSpecs;
  readonly runtime?: Runtime;
  /**
   * Set it to `import.meta.url` if it gives one heap and nothing else, which follows from its files and
   * options alone, with no rules but those of `runtime` and `isMapped`. A cache or a worker may
   * then stand in for it, until that module changes.
   */
  readonly cacheable?: string;
  /** Judges by content alone. `"maybe"` loses to any other importer's `true`. */
  detect(head: Head): boolean | "maybe";
  read(input: Input, out: Output, options: ImporterOptions): Promise<void>;
  /** Never set. It carries `E`, so that `read` can type its stream. */
  readonly emits?: E;
}
