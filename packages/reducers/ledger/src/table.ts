import type { Field, Origin, Place, Sections, Table } from "@profpipe/core";
import type { ShortLives } from "./lives.js";

/** One side of a row. */
export interface LedgerFigures {
  /** `null` when the source does not count calls. */
  readonly calls: number | null;
  /** Objects. One call can allocate many. */
  readonly count: number;
  readonly bytes: number;
}

/** What became of the objects of one type. Lives are known where each free has its allocation's stack. */
export interface LedgerRow extends Place, Partial<ShortLives> {
  /** `null` unless all of the row's objects have one size. */
  readonly bytesEach: number | null;
  readonly allocated: LedgerFigures;
  readonly freed: LedgerFigures;
  readonly remaining: LedgerFigures;
}

/** The ledger of one section, with the most remaining bytes first. */
export interface LedgerTable extends Table<LedgerRow> {
  readonly totals: LedgerRow;
  /** The most bytes that were live at once; `null` unless the events are known to be in order. */
  readonly peak: number | null;
}

/** A ledger for each section that must not be added to the others. */
export type Ledger = Sections<LedgerTable>;

type Side = "allocated" | "freed" | "remaining";

/** Whether any of the origins declares the metric. `live_bytes` says that it records frees. */
export function hasMetric(origins: readonly Origin[], name: string): boolean {
  return origins.some(({ metrics }) => metrics.some((metric) => metric.name === name));
}

/** The columns and the headline. They leave out what the source cannot know. */
export function describe(
  { rows, totals, peak }: Pick<LedgerTable, "rows" | "totals" | "peak">,
  origins: readonly Origin[],
  nameTitle: string,
): Pick<LedgerTable, "columns" | "summary" | "notes"> {
  const hasFrees = hasMetric(origins, "live_bytes") || totals.freed.count > 0;
  const hasBytes = hasMetric(origins, "bytes") || totals.allocated.bytes > 0 || rows.length === 0;
  // The events of a sampler that weighs only bytes are samples, not objects.
  const hasCounts = hasMetric(origins, "count") || hasMetric(origins, "live_count") || !hasBytes;
  const hasCalls = totals.allocated.calls !== null;

  const sides: Side[] = hasFrees ? ["remaining", "allocated", "freed"] : ["allocated"];
  const columns = sides.flatMap((side): Field[] => [
    ...(hasBytes
      ? [{ key: `${side}.bytes`, title: hasFrees ? side : "bytes", unit: "bytes" }]
      : []),
    ...(hasCounts ? [{ key: `${side}.count`, title: "objects", unit: "count" }] : []),
    ...(hasCalls ? [{ key: `${side}.calls`, title: "calls", unit: "count" }] : []),
  ]);
  if (totals.shortLived?.count)
    columns.push({ key: "shortLived.count", title: "at once", unit: "count" });
  if (rows.some(({ bytesEach }) => bytesEach !== null)) {
    columns.push({ key: "bytesEach", title: "each", unit: "bytes" });
  }
  columns.push({ key: "name", title: nameTitle });

  const missing = [...(hasFrees ? [] : ["frees"]), ...(hasBytes ? [] : ["sizes"])];
  return {
    columns,
    summary: peak === null ? [] : [{ key: "peak", title: "peak", unit: "bytes" }],
    notes: missing.length > 0 ? [`The source records no ${missing.join(" and no ")}.`] : [],
  };
}
