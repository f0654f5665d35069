import { type Place, printable } from "@profpipe/core";

/** A row or a node: `total` is Julia's Count, and `self` its Overhead. */
export interface Counted extends Place {
  readonly self: number;
  readonly total: number;
}

/** The two packages whose files Julia names without a leading slash, which affects widths. */
const UNROOTED = new Set(["@Base", "@Compiler"]);

/** The frame that no symbol was found for. */
export function isUnknown({ name, file }: Place): boolean {
  return name === "" && !file;
}

/** The signature, where there is one. */
export function functionOf({ name, displayName = name }: Place): string {
  return printable(displayName);
}

/** Takes `@Base/array.jl` apart, since only the file is ever cut. */
export function pathOf({ file = "", displayPath }: Place): { owner: string; file: string } {
  const path = printable(displayPath ?? file);
  const slash = displayPath?.startsWith("@") ? path.indexOf("/") : -1;
  if (slash < 0) return { owner: "", file: path };
  const owner = path.slice(0, slash);
  return { owner, file: path.slice(UNROOTED.has(owner) ? slash + 1 : slash) };
}

export function joinPath(owner: string, file: string): string {
  return owner === "" || file.startsWith("/") ? owner + file : `${owner}/${file}`;
}

export function digitsOf(value: number): number {
  return String(Math.abs(Math.round(value))).length;
}

export function largest<T>(items: Iterable<T>, measure: (item: T) => number, least = 0): number {
  for (const item of items) least = Math.max(least, measure(item));
  return least;
}
