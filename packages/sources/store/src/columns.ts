import { checkMemory } from "@profpipe/core";
import { randomId } from "./ids.js";
import {
  type CaptureRow,
  type Columns,
  type Contents,
  type Series,
  type TableName,
  TABLES,
} from "./schema.js";

export type NewRow = Omit<CaptureRow, "load">;

/** So many rows of samples are written or read at a time, which bounds the memory. */
export const BATCH_ROWS = 500_000;
/** The loads of so many captures fit into one SQL statement. */
export const BATCH_CAPTURES = 2000;

/** The four tables for one attempt to write these captures. */
export function columnsOf(
  given: readonly NewRow[],
  contents: Contents,
): Record<TableName, Columns> {
  const captures = given.map((capture, i) => ({
    ...capture,
    load: randomId(),
    // Reading sums the rows of equal stacks, so there may be fewer than were first written.
    row_count: rowCount(contents.samples[i]),
  }));
  const samples = transpose("samples", []);
  contents.samples.forEach((ofCapture, i) => {
    for (const { section, kind, labels, metric, stacks, ordinals, values } of ofCapture) {
      for (let row = 0; row < stacks.length; row++) {
        checkMemory();
        samples.load.push(captures[i].load);
        samples.section.push(section);
        samples.kind.push(kind);
        samples.labels.push(labels);
        samples.metric.push(metric);
        samples.stack.push(stacks[row]);
        samples.ordinal.push(ordinals[row]);
        samples.value.push(values[row]);
      }
    }
  });
  return {
    frames: transpose("frames", [...contents.frames.values()]),
    stacks: { stack: [...contents.stacks.keys()], frames: [...contents.stacks.values()] },
    samples,
    captures: transpose("captures", captures),
  };
}

export function rowCount(samples: readonly Series[]): number {
  return samples.reduce((sum, { stacks }) => sum + stacks.length, 0);
}

function transpose(table: TableName, rows: readonly object[]): Record<string, unknown[]> {
  const valuesOf = (name: string): unknown[] => rows.map((row) => row[name as keyof object]);
  return Object.fromEntries(Object.keys(TABLES[table]).map((name) => [name, valuesOf(name)]));
}

/** Cuts a list into batches. Neighbours that `areApart` go into different ones. */
export function* batchesOf<Row extends NewRow>(
  captures: readonly Row[],
  areApart: (a: Row, b: Row) => boolean = () => false,
  rowsOf: (capture: Row, previous?: Row) => number = ({ row_count }) => row_count,
): Iterable<Row[]> {
  let batch: Row[] = [];
  let rows = 0;
  for (const capture of captures) {
    const last = batch.at(-1);
    if (last && (rows >= BATCH_ROWS || batch.length >= BATCH_CAPTURES || areApart(last, capture))) {
      yield batch;
      [batch, rows] = [[], 0];
    }
    rows += rowsOf(capture, batch.at(-1));
    batch.push(capture);
  }
  if (batch.length > 0) yield batch;
}
