// What passes between the page and its worker.
import type { Field, Metric, Place, Query, Report } from "@profpipe/core";
import type { CallersTable } from "@profpipe/reducer-callers";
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
  /** True when its figures are only lower bounds, since the page lacks some calls. */
  readonly isBound?: boolean;
}

/** A column, or a figure of a headline. */
export type Column = Field & { readonly bound?: "≥" | "≤" };

/** On a page whose calls were merged, these filters still give lower bounds. */
export const BOUNDING: readonly string[] = ["focus", "alsoFocus", "showFrom", "hide"];

/** The labels of the controls that stand for options. */
export const CONTROLS = {
  busy: "Busy only",
  metric: "Metric",
  normalize: "Normalize",
  partial: "Show what is there",
  runs: "Files are repeats",
  section: "Section",
  showStrings: "Show strings",
} as const;

/** What the page must know of its inputs to offer the right views. */
export interface Survey {
  readonly formats: readonly string[];
  readonly isHeap: boolean;
  /** True for a heap whose objects are at hand, and not just who owns how much. */
  readonly hasObjects: boolean;
  /** Those that are not 0 throughout. */
  readonly metrics: readonly Metric[];
  /** Empty for two runs that by default measure different things. */
  readonly defaultMetric: string;
  /** What rows can go by. The first is the usual. */
  readonly keys: readonly string[];
  /** The sections that must stay apart, and the one that was surveyed. */
  readonly sections: readonly string[];
  readonly section?: string;
  readonly hasIdle: boolean;
  readonly hasNegatives: boolean;
  readonly isMapped: boolean;
  /** True if the command line might apply source maps that the page does not. */
  readonly lacksMaps?: boolean;
  /** Set for a page whose smallest calls were merged. With negative weights, it has no bounds. */
  readonly cut?: { readonly hasBounds: boolean };
  /** For an offline page: the objects that it can explain, and those of them that its tree has. */
  readonly objects?: {
    readonly explained: ReadonlySet<string>;
    readonly listed: ReadonlySet<string>;
  };
  /** The dumps of the leak report that an offline page has. */
  readonly leaks?: readonly string[];
  /** The labels of the frames that `labelRoot` and `labelLeaf` add, by their names. */
  readonly labelFrames?: ReadonlyMap<string, Place["labels"]>;
  /** True for so many calls that a query takes longer than a zoom may wait. */
  readonly isLarge: boolean;
  /** Set for many captures: the labels that their trend can go by, or an offline page's only one. */
  readonly trend?: { readonly labels: readonly string[]; readonly isFixed?: boolean };
  readonly memory?: Memory;
  /** Set for a capture with times. */
  readonly times?: {
    readonly end: number;
    readonly samples: number;
    readonly threads: readonly Thread[];
  };
}

/** A capture's memory over time, whatever the filters. */
export interface Memory {
  /** The nanoseconds of a slice. There are none where slices go by events. */
  readonly every: number | undefined;
  /** For each metric, the most in each slice. */
  readonly courses: readonly { readonly name: string; readonly bytes: readonly number[] }[];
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

/** A function's callers and callees: in the one run, or before and after. */
export interface Calls {
  readonly sides: readonly CallersTable[];
  readonly isBound: boolean;
  /** Where the run before has the function. */
  readonly earlier?: Place;
}

export interface Matches {
  /** The stacks that have a match: all, and those under the zoomed frame. */
  readonly all: Figures;
  readonly zoomed: Figures | undefined;
  /** The paths of the matching frames: the outermost, and then those in them, each widest first. */
  readonly paths: readonly string[];
  readonly hasMore: boolean;
}
