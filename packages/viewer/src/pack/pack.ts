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
import { type Detail, type Numbers, packColumns } from "./columns.js";
import type { Pack } from "./format.js";
import { createPicker } from "./reduce.js";
import { createTable } from "./table.js";
import { partsOf } from "./weights.js";

/** No call, and no entry, takes less. It spares packing what is sure not to fit. */
const LEAST_BYTES_EACH = 8;
/** What a kept call, with half a row of the table, is first taken to need. */
const BYTES_PER_CALL = 24;
/** The share of the room that a cut page aims at, and that with which it is content. */
const [AIM, FULL] = [0.96, 0.9];
/** After so many, the best page that fits is taken. */
const MOST_TRIES = 5;
/** A thousand merged captures must not push the picture off the screen. */
const MOST_CAVEATS = 8;

const NO_TIMES =
  "The times of the samples did not fit into this page. Use profpipe view to see them.";
const PLAIN = "Lines and labels did not fit into this page. Use profpipe view to see them.";
const CUT =
  "This page is too small for every call, so the smallest are merged into (smaller calls). A figure " +
  "with ≥ may be far too low, and the others are exact. Use profpipe view to see everything.";

/** As much of the stacks as fits into so many bytes of JSON. No weight is lost. */
export async function packStacks(stacks: Stacks, bytes: number): Promise<Pack> {
  const { metrics, parts } = partsOf(stacks);
  const { sampleRate, period, estimated, totals } = marksOf(stacks);
  const origins = [...stacks.origins, ...(stacks.captures ?? []).map(({ origin }) => origin)];
  const runtimes = origins.map(runtimeOf);
  // The page's own diff says this.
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
  async function packOf(detail: Detail, notes: string[], numbers = noNumbers()): Promise<Pack> {
    const columns = await packColumns(stacks, parts, detail, numbers);
    const [texts, labels] = [[...numbers.texts.keys()], [...numbers.labels.keys()]];
    return { ...head, caveats: [...caveats, ...notes], texts, labels, columns };
  }

  const { entries, times } = stacks;
  const calls = new CallTree(entries, groupingOf("function"));
  if (Math.max(calls.parents.length / 2, entries.length) * LEAST_BYTES_EACH < bytes) {
    const tree = new CallTree(entries, groupingOf("frame"));
    for (const hasTimes of times ? [true, false] : [false]) {
      const pack = await packOf({ tree, hasTimes }, times && !hasTimes ? [NO_TIMES] : []);
      if (sizeOf(pack) <= bytes) return pack;
    }
  }

  const pick = createPicker(calls, parts);
  const tableOf = createTable(calls, entries, parts);
  const hasNegatives = parts.some(({ values }) =>
    values.some((measure) => entries.some((_, entry) => measure(entry) < 0)),
  );
  async function cutTo(count: number): Promise<Pack> {
    const kept = pick(Math.ceil(count));
    const nodes = kept.length - kept.reduce((sum, each) => sum + each, 0);
    if (nodes === 0) return { ...(await packOf({ tree: calls, kept }, [PLAIN])), isPlain: true };

    const numbers = noNumbers();
    const { omitted: rows, ...own } = tableOf(count / 2);
    const tree = new CallTree(own.entries, groupingOf("function"));
    const whole = { tree, kept: new Uint8Array(tree.parents.length).fill(1) };
    const table = await packColumns({ ...own, origins }, own.parts, whole, numbers);
    const pack = await packOf({ tree: calls, kept }, [CUT], numbers);
    return { ...pack, isPlain: true, cut: { table, rows, nodes, hasNegatives } };
  }

  let best: Pack | undefined;
  for (let count = bytes / BYTES_PER_CALL, tries = 1; ; tries++) {
    const pack = await cutTo(count);
    const size = sizeOf(pack);
    const isAll = count > 2 * calls.parents.length || !pack.cut;
    if (size <= bytes ? size > FULL * bytes || isAll : count < 1) return pack;
    if (size <= bytes) best = pack;
    if (best && tries >= MOST_TRIES) return best;
    // Beyond the last call, a smaller count would change nothing.
    count =
      (Math.min(count, 2 * calls.parents.length) * AIM * bytes) /
      size /
      (tries < MOST_TRIES ? 1 : 2);
  }
}

function noNumbers(): Numbers {
  return { texts: new Map(), labels: new Map() };
}

/** Halves the tables until they fit. */
function fitted(tables: readonly Table[], bytes: number): Table[] {
  // The tables that explain an object are shown without their columns, which would take half the room.
  const slim = (key: string, value: Table[] | undefined): unknown =>
    key === "related" ? value?.map((each) => ({ ...each, columns: [] })) : value;
  let shown = tables.map(
    (table) =>
      JSON.parse(JSON.stringify({ ...table, origins: [], captures: undefined }, slim)) as Table,
  );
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
