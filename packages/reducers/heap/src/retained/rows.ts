import type { ObjectFacts } from "../objects.js";
import type { WhyRow } from "../why/like-paths.js";
import type { Explanation } from "../why/one-object.js";

/** One object or, by holder or label, several. Then `id` and `path` are those of one of them. */
export interface RetainedRow extends ObjectFacts {
  /** The shallow size, in bytes. */
  readonly self: number;
  /** The bytes that would be freed with it, `self` included. */
  readonly retained: number;
  /** A shortest strong path from a root. */
  readonly path: string;
  /** By object: the runtime's kind of object. */
  readonly type?: string;
  /** By object: how many objects `retained` covers. */
  readonly retainedCount?: number;
  /** By object: the id of its immediate dominator, or `null` if only the roots dominate it. */
  readonly dominator?: string | null;
  /** With `explain`: why the object with this `id` is alive. */
  readonly why?: Explanation;
  /** With `explain`, by class: the first rows of `why` for it, and how many more there are. */
  readonly instances?: {
    readonly rows: readonly (WhyRow & { readonly why?: Explanation })[];
    readonly omitted: number;
  };
  /** By holder or label: how many objects the row stands for. */
  readonly count?: number;
  /** By holder: the part of `retained` that is in no other row. */
  readonly holds?: number;
  /** By holder: what most of that is, such as `150 × Visitor`. */
  readonly contents?: string;
  /** By label: the value of each label; `null` where the objects lack it. */
  readonly labels?: Readonly<Record<string, string | number | null>>;
}

/** The largest rows of a view, and how many it has in all. */
export interface Rows {
  readonly rows: RetainedRow[];
  readonly available: number;
  /** The bytes of the runtime's own that have no row. */
  readonly machinery?: number;
}

export interface RowOptions {
  readonly limit: number;
  readonly showStrings: boolean;
  readonly internal: boolean;
}
