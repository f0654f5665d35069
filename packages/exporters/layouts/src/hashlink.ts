import {
  type Exporter,
  formatName,
  type Frame,
  perFrame,
  printable,
  type Stack,
  type Stacks,
} from "@profpipe/core";
import { createLayout, misfit } from "./layout.js";

export interface HashlinkLayoutOptions {
  /** Puts the most bytes first, instead of the most objects. */
  readonly sortBySize?: boolean;
}

interface Row {
  readonly count: number;
  readonly bytes: number;
  readonly type: string;
  readonly field: string;
  readonly stack: Stack;
}

/** The kinds of row that only `track.dump` has. Each is a metric. */
const ACCESSES = ["cast", "dynfield", "dyncall"];

/**
 * The text dump of `hl.Profile.dump`, which `hashlinkTrack()` reads back. It is laid out as
 * `track.dump` if that is where the data came from, and otherwise as the plainer `alloc.dump`.
 */
export function hashlinkLayout(options: HashlinkLayoutOptions = {}): Exporter<Stacks> {
  return createLayout(
    {
      name: "hashlink",
      description: "Allocations by type and stack, as HashLink's hl.Profile.dump writes them",
      accepts: ["stacks"],
      collect: { labels: ["type", "field"] },
    },
    (stacks) => linesOf(stacks, options.sortBySize ?? false),
  );
}

function linesOf(stacks: Stacks, sortBySize: boolean): Iterable<string> {
  const has = (metric: string): boolean => stacks.metrics.some(({ name }) => name === metric);
  const isTrack = ACCESSES.some(has);
  if (!isTrack && stacks.entries.length > 0 && !(has("bytes") && has("count"))) {
    throw misfit("hashlink", "the bytes and number of allocations", stacks);
  }
  const allocations = rowsOf(stacks, "count");
  if (sortBySize) allocations.sort((a, b) => b.bytes - a.bytes);
  return isTrack ? trackLines(allocations, stacks) : allocLines(allocations);
}

/** The entries that count in `metric`, the most frequent first. */
function rowsOf({ metrics, entries }: Stacks, metric: string): Row[] {
  const [counts, sizes] = [metric, "bytes"].map((each) =>
    metrics.findIndex(({ name }) => name === each),
  );
  return entries
    .map(({ stack, labels, values }) => ({
      count: Math.round(values[counts] ?? 0),
      bytes: Math.round(values[sizes] ?? 0),
      type: printable(String(labels.type ?? "")).trim() || "<unknown>",
      field: printable(String(labels.field ?? "")),
      stack,
    }))
    .filter(({ count, bytes }) => count > 0 || (metric === "count" && bytes > 0))
    .sort((a, b) => b.count - a.count);
}

function* allocLines(rows: readonly Row[]): Iterable<string> {
  const textOf = perFrame(frameText);
  yield allocationTotal(rows);
  for (const { count, type, bytes, stack } of rows) {
    yield `${count} ${type} (${bytes} bytes)`;
    for (let node = stack; node; node = node.parent) yield `\t${textOf(node.frame)}`;
  }
}

function* trackLines(allocations: readonly Row[], stacks: Stacks): Iterable<string> {
  const [casts, fields, calls] = ACCESSES.map((metric) => rowsOf(stacks, metric));
  const accesses = sum(fields, "count") + sum(calls, "count");
  if (allocations.length + casts.length + accesses === 0) yield "Nothing";
  if (allocations.length > 0) yield allocationTotal(allocations);
  if (casts.length > 0) yield `${sum(casts, "count")} total casts`;
  if (accesses > 0) yield `${accesses} total dynamic accesses/calls`;

  const kinds: [string, readonly Row[], (row: Row) => string][] = [
    ["alloc", allocations, ({ bytes }) => ` (${bytes} bytes)`],
    ["cast", casts, () => ""],
    ["dynfield", fields, ({ field }) => `.${field}`],
    ["dyncall", calls, ({ field }) => `.${field}()`],
  ];
  const textOf = perFrame(frameText);
  for (const [keyword, rows, tailOf] of kinds) {
    for (const row of rows) {
      yield `${keyword.padEnd(9)}${String(row.count).padStart(5)} ${row.type}${tailOf(row)}`;
      for (let node = row.stack; node; node = node.parent) yield `\t\t\t\t${textOf(node.frame)}`;
    }
  }
}

function allocationTotal(rows: readonly Row[]): string {
  return `${sum(rows, "count")} total allocs (${sum(rows, "bytes")} bytes)`;
}

function sum(rows: readonly Row[], key: "count" | "bytes"): number {
  return rows.reduce((total, row) => total + row[key], 0);
}

function frameText({ func, line, displayPath }: Frame): string {
  if (func.file === "") return printable(func.name).trim() || "<???>";
  // A reader takes the first parenthesis for the start of the file.
  const name = formatName(func).replaceAll("(", "[").replaceAll(")", "]");
  // HashLink's entry point has the file "?" but runs code from many.
  const file = func.file === "?" ? (displayPath ?? "?") : func.file;
  return printable(`${name}(${file}:${Math.max(0, line || func.line)})`);
}
