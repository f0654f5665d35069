import type { ProfileEvent } from "../events/event.js";
import type { Origin } from "../events/origin.js";
import type { Place } from "../reports/report.js";
import { stableName } from "../stacks/stable-name.js";
import type { Frame, StackNode } from "../stacks/stack.js";

/**
 * What an importer knows of the runtime that wrote its files. Where it says nothing, general rules
 * guess, as they must for formats that any runtime may write.
 */
export interface Runtime {
  /**
   * A function's or a type's name without what changes from build to build, such as the serial
   * number of a closure. Two runs are matched by it.
   */
  readonly stableName?: (name: string) => string;
  /**
   * True for a frame of the runtime, its standard library or an installed package. `path` is its
   * file, with forward slashes.
   */
  readonly isLibrary?: (path: string, frame: Frame) => boolean;
  /**
   * For allocations: a name that is the same for their type and for its class in a heap dump.
   * Undefined for a type that may be any.
   */
  readonly heapClass?: (type: string) => string | undefined;
  /** A sentence or two that explain the types of a table of allocations by `line` and `type`. */
  readonly aboutTypes?: (rows: readonly (Place & { readonly self: number })[]) => string[];
  /** The installed package that a frame is in, where the usual folders do not show it. */
  readonly packageOf?: (path: string, frame: Frame) => string | undefined;
  /**
   * The text of a frame's file, where it came with the capture or with its source map. `modified` is
   * when that map was written, in milliseconds since 1970.
   */
  readonly sourceOf?: (
    file: string,
  ) => { readonly text: string; readonly modified?: number } | undefined;
  /** The source map of a script, as parsed JSON, where it came with the capture. `url` is the map's own. */
  readonly sourceMapOf?: (
    file: string,
  ) => { readonly map: unknown; readonly url: string } | undefined;
  /** True for a file whose source map was applied before the capture was saved. */
  readonly isMapped?: (file: string) => boolean;
  /**
   * For a profiler that counts lines without their times: whether the innermost line of a stack is
   * known to hold within a stretch of time, and not just over the whole capture.
   */
  readonly knowsLine?: (stack: StackNode, from: number, until: number) => boolean;
  /**
   * For a profiler that can charge the running function to the line that calls it: a sentence that
   * says so. A summary shows it, and leads with lines.
   */
  readonly losesLeaf?: string;
  /** True for a profiler that charges the weight of an inlined function to its caller. */
  readonly losesInlined?: boolean;
  /** True for a stack that went on after an `await`, and lacks the callers that wait for it. */
  readonly isResumed?: (stack: StackNode) => boolean;
  /** A sentence on how to learn what the program waits for. A summary shows it if that is most of its time. */
  readonly aboutWaits?: string;
  /** For one that can charge a call to a later line of the caller: a sentence that says so. */
  readonly lateLines?: string;
  /**
   * For events that are sums of samples: how to get an event's sampling variance in a metric, where
   * that is known. Otherwise it is worked out from the origin's rate or period.
   */
  readonly varianceIn?: (metric: string) => ((event: ProfileEvent) => number) | undefined;
}

/** Leads from an origin to its importer's {@link Runtime}, past any spread and out of JSON. */
export const RUNTIME: unique symbol = Symbol.for("profpipe.runtime");

const UNKNOWN: Runtime = {};

export function runtimeOf(origin: Origin): Runtime {
  return (origin as { [RUNTIME]?: Runtime })[RUNTIME] ?? UNKNOWN;
}

/** A copy of an origin, for an operator that knows more of the program than the importer did. */
export function withRuntime(origin: Origin, runtime: Runtime): Origin {
  return { ...origin, [RUNTIME]: runtime } as Origin;
}

/** What to match the names of these captures by: the rules of all their runtimes, on every name. */
export function stableNamesOf(origins: readonly Origin[]): (name: string) => string {
  const rules = [...new Set(origins.map((origin) => runtimeOf(origin).stableName ?? stableName))];
  return rules.length === 0 ? stableName : (name) => rules.reduce((text, rule) => rule(text), name);
}
