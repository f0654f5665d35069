import type { Filters } from "./filters/filters.js";
import type { View } from "./options.js";

export interface TreeQuery extends View, Filters {
  readonly inverted?: boolean;
  readonly maxDepth?: number;
  readonly min?: string;
  readonly noiseFloor?: number;
}

/** For a tree that folds recursion itself, and needs the internal frames for it. */
export const UNFOLDED = { recursion: "off", internal: true } as const;

/** The mode, when it is the tree that folds. Otherwise the filters do. */
export function foldModeOf({ recursion, inverted }: TreeQuery): "flat" | "flatc" | undefined {
  return !inverted && (recursion === "flat" || recursion === "flatc") ? recursion : undefined;
}
