import type { MonoTypeOperatorFunction } from "rxjs";
import type { ProfileEvent } from "../events/event.js";
import type { Warning } from "../events/origin.js";
import type { Spell } from "../wording.js";
import type { Query, QueryOptions } from "./query.js";
import type { SourceNeeds } from "./needs.js";

/**
 * Offers an operator to queries, and so to the command line, where its options become flags. It
 * runs when a query sets one of them. Without options it has one flag, which is its name.
 *
 * @example Gives the flag `--skip-thread NAME`.
 * ```ts
 * const skipThread: OperatorPlugin<{ skipThread: string }> = {
 *   apiVersion: 1,
 *   name: "skip-thread",
 *   options: { skipThread: { type: "string", description: "drop this thread's events" } },
 *   operator: (query) => filter((event) => event.labels.thread !== query.skipThread),
 * };
 * ```
 */
export interface OperatorPlugin<Q extends object = Query> {
  readonly apiVersion: 1;
  readonly name: string;
  /** One line on what it does. */
  readonly description?: string;
  readonly options?: QueryOptions;
  /**
   * When it runs: on `events` as they were read; on `stacks`, the default, once a heap has those of
   * its owners; or last, on `values`. Within a stage, added operators come before the preset's own.
   */
  readonly stage?: "events" | "stacks" | "values";
  /** True to run for every query. */
  readonly always?: boolean;
  /** The labels that it gives to events. It has no flag then, and runs when a query names one of them. */
  readonly adds?: readonly string[];
  /** True to offer it to every report, also to one that takes no filters. */
  readonly everyReport?: boolean;
  /** False when it does nothing for a report on a heap's graph, which then does not offer it. */
  readonly picksObjects?: boolean;
  /** True when it only scales values, and says so in the origin. A baseline then need not name it. */
  readonly scales?: boolean;
  /** What it needs of a source. By default, every label. */
  needs?(query: Q): Pick<SourceNeeds, "labels" | "picks" | "sums" | "shapes">;
  operator(query: Q, context: OperatorContext): MonoTypeOperatorFunction<ProfileEvent>;
}

export interface OperatorContext {
  /** True when the report shows stacks. */
  readonly stacks: boolean;
  /** True for a check. An option that shapes the figures, but finds nothing, should then throw. */
  readonly strict: boolean;
  /** True when the query turns one of its flags on, rather than leaving it on. */
  readonly asked: boolean;
  /** True when the report passes or fails a build. Its baseline's events are not `strict`. */
  readonly verdict: boolean;
  /**
   * Of two runs that are compared, a warning without a source is shown only if both give it, or
   * give one about the same `subject`.
   */
  readonly onWarning: (warning: Warning, subject?: string) => void;
  /** How a message is to name an option. */
  readonly spell: Spell;
}
