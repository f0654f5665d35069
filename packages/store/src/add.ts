// Adds captures in batches, since a write costs far more than a small capture.
import { type CaptureSource, type ProfileEvent, ProfpipeError } from "@profpipe/core";
import type { Observable } from "rxjs";
import { RESERVED } from "./address.js";
import type { Backend } from "./backend.js";
import { Collector } from "./collect.js";
import { BATCH_CAPTURES, BATCH_ROWS, columnsOf, type NewRow } from "./columns.js";
import { Dictionary } from "./dictionary.js";
import { type Contents, dayOf, type Series } from "./schema.js";
import { type CaptureLabels, compare, labelsOf } from "./selection.js";

export interface NewCapture {
  /** What `read` returned, or that behind operators. Put a heap behind `ownership()`. */
  readonly events: Observable<ProfileEvent> & Partial<CaptureSource>;
  readonly labels?: CaptureLabels;
  /** When it was made; by default, now. */
  readonly time?: Date;
}

export interface StoredCapture {
  /** The same for equal content and labels, in any store. */
  readonly id: string;
  /** In ISO 8601. */
  readonly time: string;
  readonly labels: CaptureLabels;
  /** The input that it was read from. */
  readonly name: string;
}

export interface AddOptions {
  /** Called once a capture is safe. `isNew` is false if the store had it already. */
  readonly onStored?: (capture: StoredCapture, isNew: boolean) => void;
  /**
   * Called for a capture that cannot be read, after which the others are still added. Without it,
   * those before are stored and the error is thrown.
   */
  readonly onError?: (error: unknown, capture: NewCapture) => void;
}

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
  let batch = new Map<NewRow, Series[]>();
  let rows = 0;
  let day: string | undefined;

  async function flush(): Promise<void> {
    const contentsOf = async (fresh: readonly NewRow[]): Promise<Contents> =>
      dictionary.contentsOf(fresh.map((row) => batch.get(row) ?? []));
    await writeNew(backend, [...batch.keys()], contentsOf, onStored);
    [dictionary, batch, rows] = [new Dictionary(), new Map<NewRow, Series[]>(), 0];
  }

  for (const capture of captures) {
    const { events, time: date = now } = capture;
    const [labels, time] = [checkedLabels(capture.labels ?? {}), checkedTime(date)];
    if (day === undefined) await backend.create();
    const isFull =
      rows + dictionary.size / FRAMES_PER_ROW >= BATCH_ROWS || batch.size >= BATCH_CAPTURES;
    if (isFull || day !== dayOf(time)) await flush();
    day = dayOf(time);
    try {
      const collector = new Collector(dictionary);
      await events.forEach((event) => collector.add(event));
      const { samples, ...row } = collector.finish(labels, events);
      const count = samples.reduce((sum, { stacks }) => sum + stacks.length, 0);
      batch.set({ ...row, labels, time, row_count: count }, samples);
      rows += count;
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

/** Writes those of a day's captures that the store lacks. */
export async function writeNew<Row extends NewRow>(
  backend: Backend,
  captures: readonly Row[],
  contentsOf: (fresh: readonly Row[]) => Promise<Contents>,
  onStored: AddOptions["onStored"],
): Promise<void> {
  if (captures.length === 0) return;
  // This only spares work: should two writers both find a capture missing, readers count one.
  const stored = await backend.stored(captures.map(({ capture }) => capture));
  const fresh = captures.filter(({ capture }) => !stored.has(capture) && stored.add(capture));
  if (fresh.length > 0) {
    const contents = await contentsOf(fresh);
    await backend.write(dayOf(fresh[0].time), () => columnsOf(fresh, contents));
  }
  for (const row of captures) onStored?.(describe(row), fresh.includes(row));
}

function checkedLabels(labels: CaptureLabels): string {
  const pairs = Object.entries(labels).map(([name, value]) => [name, String(value)]);
  for (const [name] of pairs) {
    if (!RESERVED.includes(name)) continue;
    const hint = `In a query, ${name}= has a meaning of its own. Choose another name.`;
    throw new ProfpipeError("usage", `a label cannot be called "${name}"`, { hint });
  }
  return JSON.stringify(Object.fromEntries(pairs.sort(([a], [b]) => compare(a, b))));
}

function checkedTime(date: Date): number {
  const time = Number(date);
  if (time >= EARLIEST && time < LATEST) return time;
  throw new ProfpipeError("usage", "a capture's time must lie between 1970 and 2100");
}
