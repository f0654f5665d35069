import { ProfpipeError } from "../errors.js";
import type { Labels } from "../events/labels.js";
import { perFrame } from "../stacks/memo.js";
import type { Frame } from "../stacks/stack.js";
import { funcKey } from "../stacks/table.js";
import { cached } from "../util/cached.js";
import type { Place } from "./report.js";

/** The name of the row for an empty stack or a missing label. */
export const NONE = "(none)";

/**
 * What makes two frames one row: their function; their function and executing line; the source's
 * full frame identity; or their file.
 */
export type FrameKey = "function" | "line" | "frame" | "file";

/** A {@link FrameKey}, `type`, `class`, `source`, `section`, or the name of a label. */
export type GroupKey = FrameKey | "type" | "class" | (string & {});

/** A reducer's `by`, taken apart. */
export interface Grouping {
  /** The finest frame key, if there is one. */
  readonly frames: FrameKey | undefined;
  readonly labels: readonly string[];
}

const FINEST_FIRST: readonly FrameKey[] = ["frame", "line", "function", "file"];

export function groupingOf(by: GroupKey | readonly GroupKey[] = []): Grouping {
  const keys = [...new Set([by].flat())];
  if (keys.includes("")) throw new ProfpipeError("usage", "a key to group by is empty");
  return {
    frames: FINEST_FIRST.find((key) => keys.includes(key)),
    labels: keys.filter((key) => !FINEST_FIRST.includes(key as FrameKey)),
  };
}

/** The place that a frame is shown as. */
export function placeOf(frame: Frame, key: FrameKey): Place {
  const { name, file, line, column } = frame.func;
  const { displayName, displayPath, inlined, internal } = frame;
  const path = displayPath === undefined ? {} : { displayPath };
  switch (key) {
    case "file":
      return { name: file || NONE, file, line: 0 };
    case "function":
      return { name, file, line, ...(column > 0 && { column }), ...path };
    case "line": {
      // A source without executing lines still says where the function is.
      const isFirst = (frame.line || line) === line;
      return {
        name,
        file,
        line: frame.line || line,
        ...(isFirst && column > 0 && { column }),
        ...path,
      };
    }
    case "frame":
      return {
        name,
        file,
        line: frame.line || line,
        ...((frame.column || column) > 0 && { column: frame.column || column }),
        inlined,
        internal,
        ...(displayName !== undefined && { displayName }),
        ...path,
      };
  }
}

/** Numbers the rows that frames fall into, from 0 in the order asked, by content. */
export function createRowIndex(key: FrameKey): (frame: Frame) => number {
  const rows = new Map<string, number>();
  return perFrame((frame) => cached(rows, identityOf(frame, key), () => rows.size));
}

function identityOf(frame: Frame, key: FrameKey): string {
  const { func, line, column, inlined, internal } = frame;
  switch (key) {
    case "file":
      return func.file;
    case "function":
      return funcKey(func);
    case "line":
      return `${line || func.line}:${funcKey(func)}`;
    case "frame":
      return `${line}:${column}:${+inlined}${+internal}:${funcKey(func)}`;
  }
}

/** The place for the values that `labels` has under `keys`. */
export function placeOfLabels(labels: Labels, keys: readonly string[]): Place {
  return {
    name: keys.map((key) => labels[key] ?? NONE).join(", ") || NONE,
    file: "",
    line: 0,
    labels: Object.fromEntries(keys.map((key) => [key, labels[key] ?? null])),
  };
}
