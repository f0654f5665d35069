// Adds captures in batches, since a write costs far more than a small capture.
import { type CaptureSource, type ProfileEvent, ProfpipeError } from "@profpipe/core";
import { groupBy } from "@profpipe/core/internal";
import type { Observable } from "rxjs";
import { RESERVED } from "./address.js";
import type { Backend, KnownCapture } from "./backend.js";
import { Collector } from "./collect.js";
import { BATCH_CAPTURES, BATCH_ROWS, columnsOf, type NewRow, rowCount } from "./columns.js";
import { Dictionary } from "./dictionary.js";
import { type Run, runOf } from "./run.js";
import { type Contents, DAY_MS, dayOf, type Series } from "./schema.js";
import { type CaptureLabels, compare, labelsOf } from "./selection.js";

export interface NewCapture {
  /** What `read` returned, or that behind operators. Put a heap behind `ownership()`. */
  readonly events: Observable<ProfileEvent> & Partial<CaptureSource>;
  readonly labels?: CaptureLabels;
  /**
   * When it was made; by default, now. Equal events with another time are another capture. Events
   * that come from no file are a new capture at each call, unless they have a time.
   */
  readonly time?: Date;
}

export interface StoredCapture {
  /** The same for the same run and labels, in any store. */
  readonly id: string;
  /** In ISO 8601. */
  readonly time: string;
  readonly labels: CaptureLabels;
  /** The input that it was read from. A path in a home folder is shortened. */
  readonly name: string;
}

export interface AddOptions {
  /** Called once a capture is safe. `isNew` is false if the store had it whole already. */
  readonly onStored?: (capture: StoredCapture, isNew: boolean) => void;
  /**
   * Called for a capture that cannot be read, after which the others are still added. Without it,
   * those before are stored and the error is thrown.
   */
  readonly onError?: (error: unknown, capture: NewCapture) => void;
}

/** A capture on its way in. One that is copied from a store has no `run`. */
type Incoming = NewRow & { readonly run?: Run };

/** A stack's frame takes about a tenth of the memory that a row does. */
const FRAMES_PER_ROW = 10;
/** ClickHouse has no dates beyond these. */
const [EARLIEST, LATEST] = [Date.UTC(1970, 0, 2), Date.UTC(2100, 0)];

export function describe(row: NewRow): StoredCapture {
  const time = new Date(row.time).toISOString();
  return { id: String(row.capture), time, labels: labelsOf(row), name: row.name };
}

export async function addAll(
  backend: Backend,
  captures: Iterable<NewCapture>,
  { onStored, onError }: AddOptions,
): Promise<void> {
  const now = new Date();
  let dictionary = new Dictionary();
  let batch: (Incoming & { samples: Series[] })[] = [];
  let rows = 0;
  let day: string | undefined;

  async function flush(): Promise<void> {
    const contentsOf = async (fresh: typeof batch): Promise<Contents> =>
      dictionary.contentsOf(fresh.map(({ samples }) => samples));
    await writeNew(backend, batch, contentsOf, onStored);
    [dictionary, batch, rows] = [new Dictionary(), [], 0];
  }

  for (const capture of captures) {
    const { events, time: date = now } = capture;
    const [labels, time] = [checkedLabels(capture.labels ?? {}), checkedTime(date)];
    if (day === undefined) await backend.create();
    const isFull =
      rows + dictionary.size / FRAMES_PER_ROW >= BATCH_ROWS || batch.length >= BATCH_CAPTURES;
    if (isFull || day !== dayOf(time)) await flush();
    day = dayOf(time);
    try {
      const collector = new Collector(dictionary);
      await events.forEach((event) => collector.add(event));
      const { content, sources, sections, samples } = collector.finish(labels, events);
      const run = runOf(content, sources, capture.time && time);
      const row_count = rowCount(samples);
      batch.push({
        capture: run.id,
        name: run.name,
        labels,
        time,
        row_count,
        sections,
        samples,
        run,
      });
      rows += row_count;
    } catch (error) {
      if (!onError) {
        await flush();
        throw error;
      }
      onError(error, capture);
    }
  }
  await flush();
}

/** Writes those captures that the store lacks, or has only in damaged files. */
export async function writeNew<Row extends Incoming>(
  backend: Backend,
  given: readonly Row[],
  contentsOf: (fresh: Row[]) => Promise<Contents>,
  onStored: AddOptions["onStored"],
): Promise<void> {
  if (given.length === 0) return;
  const all = await asKnown(backend, given);
  // This only spares work: should two writers both find a capture missing, readers count one.
  const stored = await backend.stored(all.map(({ capture }) => capture));
  for (const [day, captures] of groupBy(all, ({ time }) => dayOf(time))) {
    const fresh = captures.filter(({ capture }) => !stored.has(capture) && stored.add(capture));
    if (fresh.length > 0) {
      const contents = await contentsOf(fresh);
      await backend.write(day, () => columnsOf(fresh, contents));
    }
    for (const row of captures) onStored?.(describe(row), fresh.includes(row));
  }
}

/** Gives a capture the id, time and name that it has in the store, so that mending moves nothing. */
async function asKnown<Row extends Incoming>(
  backend: Backend,
  rows: readonly Row[],
): Promise<Row[]> {
  const ids = rows.flatMap(({ capture, run }) =>
    run ? [capture, run.untimed, run.content] : capture,
  );
  const found =
    (await backend.known?.(ids)) ??
    (await backend.captures({ ids: ids.map(String) })).map((row) => ({
      ...row,
      day: dayOf(row.time),
    }));
  const known = groupBy<KnownCapture, bigint>(found, ({ capture }) => capture);
  return rows.map((row) => {
    const { run } = row;
    const earlier =
      known.get(row.capture)?.[0] ??
      (run &&
        (known.get(run.untimed)?.find(({ time }) => time === row.time) ??
          known.get(run.content)?.find(run.was)));
    if (!earlier) return row;
    // What layout 1 stored once stands for one run, however many others resemble it.
    if (earlier.capture !== row.capture) known.delete(earlier.capture);
    known.set(row.capture, [earlier]);
    const { capture, day, name = row.name } = earlier;
    const isOfDay = (time?: number): boolean =>
      time !== undefined && time >= Date.parse(day) && time < Date.parse(day) + DAY_MS;
    return {
      ...row,
      capture,
      name,
      time: [earlier.time, row.time].find(isOfDay) ?? Date.parse(day),
    };
  });
}

/** Throws for labels that no capture may have. */
export function checkLabels(labels: CaptureLabels): CaptureLabels {
  for (const name of Object.keys(labels)) {
    if (!RESERVED.includes(name)) continue;
    const hint = `In a query, ${name}= has a meaning of its own. Choose another name.`;
    throw new ProfpipeError("usage", `a label cannot be called "${name}"`, { hint });
  }
  return labels;
}

function checkedLabels(labels: CaptureLabels): string {
  const pairs = Object.entries(checkLabels(labels)).map(([name, value]) => [name, String(value)]);
  return JSON.stringify(Object.fromEntries(pairs.sort(([a], [b]) => compare(a, b))));
}

function checkedTime(date: Date): number {
  const time = Number(date);
  if (time >= EARLIEST && time < LATEST) return time;
  throw new ProfpipeError("usage", "a capture's time must lie between 1970 and 2100");
}
