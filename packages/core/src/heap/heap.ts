import type { Labels } from "../events/labels.js";
import type { Func, Stack } from "../stacks/stack.js";

/** How a holder refers to an object. It decides how a path reads, never what is retained. */
export const EdgeKind = {
  /** A named field or a string key: `.name`. A key that may be data reaches events as an element. */
  field: 0,
  /** A position in a list, or a value under a key that has no name: `[*]`. */
  element: 1,
  /** The object is itself a key of the holder. */
  key: 2,
  /** A local or captured variable. */
  variable: 3,
  /** The runtime's plumbing, which the program does not spell: a backing store, a metatable. */
  internal: 4,
  /**
   * The table of global variables, which the program leaves out: `_G.Game` is `Game`. If the target
   * has a name of its own, as a module does, a path begins anew with it.
   */
  globals: 5,
  /** A variable of which the program has only one by that name. A path begins anew with it. */
  soleVariable: 6,
} as const;
export type EdgeKind = (typeof EdgeKind)[keyof typeof EdgeKind];

/** What many objects have in common, stored once. */
export interface Shape {
  readonly type: string;
  readonly class: string;
  readonly labels: Labels;
  /**
   * True for the runtime's own machinery, such as compiled code and hidden classes. It retains like
   * any object, but its growth is no leak. Scopes and backing stores are the program's, not this.
   */
  readonly internal?: boolean;
}

export interface HeapRoot {
  readonly index: number;
  /** How a path from this root begins. Empty for a root that the program has no name for. */
  readonly name: string;
  /** True for a root that may be stale. It retains only what no other root reaches. */
  readonly fallback: boolean;
}

/**
 * Every reference, grouped by holder: object `i` holds the edges from `first[i]` up to, but not
 * including, `first[i + 1]`. The arrays are shared and must not be written to.
 */
export interface HeapEdges {
  readonly count: number;
  readonly first: Uint32Array;
  readonly targets: Uint32Array;
  kind(edge: number): EdgeKind;
  /** True for an edge that does not keep its target alive. */
  isWeak(edge: number): boolean;
  /** The field, variable or position; empty if there is none. */
  name(edge: number): string;
  /** An integer that stands for the name: edges of one kind with one key have one name. */
  nameKey(edge: number): number;
}

export interface HeapFunctions {
  /** Each function once. It takes a pass over the heap. */
  list(): readonly Func[];
  /** The same heap with other functions in place of those listed, in the same order. */
  replace(functions: readonly Func[]): Heap;
}

/** A stack that allocated an object, or may have. */
export interface Site {
  readonly stack: Stack;
  /** How many such objects it stands for: 1, more for a sampled one, and less for one of several guesses. */
  readonly weight: number;
}

/** Where the objects of a heap were allocated. */
export interface HeapSites {
  /** `sampled` knows only some objects, and `inferred` goes by what else has their type and size. */
  readonly basis: "traced" | "sampled" | "inferred";
  /** Empty if nothing is known. Objects with the same sites should share the list. */
  of(index: number): readonly Site[];
}

/** A read-only object graph in typed arrays. Objects are the indices from 0 to `count - 1`. */
export interface Heap {
  readonly count: number;
  /** Shallow sizes. Shared; must not be written to. */
  readonly bytes: Float64Array;
  /** Each object's index in `shapes`. Shared; must not be written to. */
  readonly shapeOf: Uint32Array;
  readonly shapes: readonly Shape[];
  readonly roots: readonly HeapRoot[];
  /** True when the names of fields come from the program's types, so that none is a user's data. */
  readonly declaresFields?: boolean;
  /** Resolved on first use, so that a report of sizes does not pay for it. */
  readonly edges: HeapEdges;
  /** The id as the source spells it. */
  id(index: number): string;
  /** The same by object, if all ids are decimal numbers. Shared; must not be written to. */
  readonly numericIds?: Float64Array | undefined;
  /** The object's own name, such as a closure's `onTick (game.lua:12)`. Never a string's contents. */
  name(index: number): string | undefined;
  /** A string's contents. They may be private: show them only when the user asks. */
  text(index: number): string | undefined;
  /** The functions that objects are named after, if the source says where they are defined. */
  readonly functions?: HeapFunctions;
  readonly sites?: HeapSites;
}

/** A view of a heap with other sites. A spread would resolve its edges at once. */
export function withSites(heap: Heap, sites: HeapSites): Heap {
  const { functions } = heap;
  return Object.assign(Object.create(heap) as Heap, {
    sites,
    functions: functions && {
      list: () => functions.list(),
      replace: (others: readonly Func[]) => withSites(functions.replace(others), sites),
    },
  });
}
