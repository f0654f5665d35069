import type { Output } from "./output.js";
import type { Query, QueryOptions } from "./query.js";

/**
 * Gives the events at an address that is no file, such as `store:builds?branch=main`.
 *
 * @example
 * ```ts
 * const fixed: SourcePlugin = {
 *   apiVersion: 1,
 *   name: "fixed",
 *   async open(address, out) {
 *     const capture = out.begin({ metrics: [metrics.samples] });
 *     capture.sample({ stack: out.stack([out.frame({ func: { name: address } })]), values: [1] });
 *   },
 * };
 * ```
 */
export interface SourcePlugin<Q extends object = Query> {
  readonly apiVersion: 1;
  /** What its addresses have before the colon. */
  readonly name: string;
  /** One line on what it reads. */
  readonly description?: string;
  readonly options?: QueryOptions;
  /**
   * @param address - Whole, with the name and the colon.
   * @param signal - Aborts when the events are no longer wanted.
   * @param isFirst - False for an id that it was asked about before, for any address of this read.
   * With it, a capture that two addresses select can be given once.
   */
  open(
    address: string,
    out: Output,
    query: Q,
    signal: AbortSignal,
    isFirst: (id: string) => boolean,
    needs: SourceNeeds,
  ): Promise<void>;
}

/** What a report and its operators need of a source that has many captures, such as a store. */
export interface SourceNeeds {
  /** The labels that they look at. A plugin that lists none, not even `[]`, may look at any. */
  readonly labels?: readonly string[] | undefined;
  /** True when they look at no others. Captures that agree in these may be summed, which is far quicker. */
  readonly onlyLabels?: boolean;
  /** True when each capture must have an origin of its own, as a run or a point in time. */
  readonly apart?: boolean | undefined;
  /** True when their sum is taken for one run, which is worth a warning if there are several. */
  readonly oneRun?: boolean | undefined;
  /** For each label that events are picked by, the test of its value. */
  readonly picks?: ReadonlyMap<string, (value: string) => boolean>;
}
