import {
  CallTree,
  caveatsOf,
  groupingOf,
  marksOf,
  runtimeOf,
  type Stacks,
  type Table,
} from "@profpipe/core";
import { scriptJson } from "../document.js";
import { type Detail, packColumns } from "./columns.js";
import type { Pack } from "./format.js";
import { createPicker, createTables } from "./reduce.js";
import { partsOf } from "./weights.js";

/** No call, and no entry, takes less. It spares packing what is sure not to fit. */
const LEAST_BYTES_EACH = 8;
/** What a kept call, and a row of the exact table beside it, are first taken to need. */
const [BYTES_PER_CALL, BYTES_PER_ROW] = [24, 400];
/** A thousand merged captures must not push the picture off the screen. */
const MOST_CAVEATS = 8;

const NO_TIMES =
  "The times of the samples did not fit into this page. Use profpipe view to see them.";
const REDUCED =
  "This page is too small for every call, so the smallest are merged into (smaller calls). Without filters, the " +
  "table and the frames of the flame graph are exact. All else may be far too low. Use profpipe view to see everything.";

/** As much of the stacks as fits into so many bytes of JSON. No weight is lost. */
export async function packStacks(stacks: Stacks, bytes: number): Promise<Pack> {
  const { metrics, parts } = partsOf(stacks);
  const { sampleRate, period, estimated, totals } = marksOf(stacks);
  const origins = [...stacks.origins, ...(stacks.captures ?? []).map(({ origin }) => origin)];
  const runtimes = origins.map(runtimeOf);
  // The page's own diff says this, and one side alone is a sum.
  const caveats = caveatsOf(stacks).filter((note) => !note.startsWith("Means of "));
  const more = caveats.splice(MOST_CAVEATS).length;
  const head = {
    formats: [...new Set(origins.map(({ format }) => format))],
    metrics,
    metric: stacks.metric,
    marks: { sampleRate, period, estimated, totals, per: stacks.origins.at(0)?.per },
    isHeap: stacks.heap === true,
    guessesLines: runtimes.some(({ knowsLine }) => knowsLine),
    sideOfPart: parts.map(({ side }) => side),
    related: fitted(
      (stacks.related ?? []).filter((report) => report.kind === "table"),
      bytes / 2,
    ),
  };
  if (more > 0) caveats.push(`And ${more} more notes.`);
  const packOf = async (detail: Detail, ...notes: string[]): Promise<Pack> => ({
    ...head,
    caveats: [...caveats, ...notes],
    ...(await packColumns(stacks, parts, detail)),
  });

  const { entries, times } = stacks;
  const calls = new CallTree(entries, groupingOf("function"));
  if (Math.max(calls.parents.length / 2, entries.length) * LEAST_BYTES_EACH < bytes) {
    const tree = new CallTree(entries, groupingOf("frame"));
    for (const hasTimes of times ? [true, false] : [false]) {
      const pack = await packOf({ tree, hasTimes }, ...(times && !hasTimes ? [NO_TIMES] : []));
      if (sizeOf(pack) <= bytes) return pack;
    }
  }

  const pick = createPicker(calls, parts);
  // A table of runs needs its margins, which only the page's own queries give.
  const tables = parts.length <= 2 ? createTables(calls, parts) : undefined;
  for (let room = bytes; ;) {
    const kept = pick(Math.ceil(room / BYTES_PER_CALL));
    const pack = {
      ...(await packOf({ tree: calls, kept }, REDUCED)),
      exact: tables?.(room / BYTES_PER_ROW),
    };
    const size = sizeOf(pack);
    if (size <= bytes || room < BYTES_PER_CALL) return pack;
    room *= (0.8 * bytes) / size;
  }
}

/** Halves the tables until they fit. */
function fitted(tables: readonly Table[], bytes: number): Table[] {
  let shown = tables.map((table): Table => ({ ...table, origins: [], captures: undefined }));
  while (sizeOf(shown) > bytes && shown.some(({ rows }) => rows.length > 0)) {
    shown = shown.map((table) => {
      const rows = table.rows.slice(0, table.rows.length >> 1);
      return { ...table, rows, omitted: (table.omitted ?? 0) + table.rows.length - rows.length };
    });
  }
  return shown;
}

function sizeOf(value: unknown): number {
  return new Blob([scriptJson(value)]).size;
}
