import type { SourceNeeds } from "./needs.js";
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
