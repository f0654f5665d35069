// What passes between the page and its worker.
import type { Metric, Place, Query, Report } from "@profpipe/core";
import type { Change } from "@profpipe/reducer-diff";

export interface Question {
  /** The names of the inputs, a list for each side or folder. */
  readonly sources: readonly (readonly string[])[];
  readonly query: Query;
}

export interface Answer<R extends Report = Report> {
  readonly report: R;
  /** Its caveats, and the warnings on the way to it. */
  readonly notes: readonly string[];
}

/** What the page must know of its inputs to offer the right views. */
export interface Survey {
  readonly formats: readonly string[];
  readonly isHeap: boolean;
  /** True for a heap whose objects are at hand, and not just who owns how much. */
  readonly hasObjects: boolean;
  /** Those that are not 0 throughout. */
  readonly metrics: readonly Metric[];
  readonly defaultMetric: string;
  /** What rows can go by. The first is the usual. */
  readonly keys: readonly string[];
  /** The sections that must stay apart, and the one that was surveyed. */
  readonly sections: readonly string[];
  readonly section?: string;
  readonly hasIdle: boolean;
  readonly hasNegatives: boolean;
  readonly isMapped: boolean;
  /** True for a page whose smallest calls were merged. */
  readonly isReduced?: boolean;
  /** True for so many calls that a query takes longer than a zoom may wait. */
  readonly isLarge: boolean;
  /** Set for many captures: the labels that their trend can go by, or an offline page's only one. */
  readonly trend?: { readonly labels: readonly string[]; readonly isFixed?: boolean };
  /** Set for a capture with times. */
  readonly times?: {
    readonly end: number;
    readonly samples: number;
    readonly threads: readonly Thread[];
  };
}

export interface Thread {
  readonly name: string;
  /** The conditions that pick it. */
  readonly where: readonly string[];
}

/** A node of a call tree or of a diff's, less its children. */
export type Figures = Place & { readonly group?: boolean } & (
    | { readonly total: number; readonly self?: number }
    | (Change & { readonly self: Change; readonly status?: string })
  );

/** A rectangle of a graph. `x` and `width` are shares of the whole width. */
export interface Box {
  readonly figures: Figures;
  readonly row: number;
  readonly x: number;
  readonly width: number;
  /** The index of the box above it, or -1. */
  readonly parent: number;
  /** Its part of a path. */
  readonly key: string;
  /** Set if it stands for several frames that are too thin to draw. */
  readonly merged?: boolean;
}

export interface Graph extends Answer {
  /** Parents first: the callers of the zoomed frame, that frame, and what it calls. */
  readonly boxes: readonly Box[];
  /** The index of the zoomed frame. */
  readonly zoomed: number;
  /** The path to the first box. */
  readonly start: string;
}

/** A path is the keys of the frames below the root, each of this length. */
export const KEY_LENGTH = 5;
/** After a path, it begins a range of children, such as `~12-212`. */
export const RANGE = "~";

export type Direction = "up" | "down" | "left" | "right";

export interface Matches {
  /** The stacks that have a match: all, and those under the zoomed frame. */
  readonly all: Figures;
  readonly zoomed: Figures | undefined;
  /** The paths of the outermost matching frames, widest first. */
  readonly paths: readonly string[];
  readonly hasMore: boolean;
}
