// Adds up one thread's waits by stack and slice of time.
import { scriptPath } from "@profpipe/core";
import { BLOCKED_LOOP, cached, CONNECTION_QUEUE, POOL_QUEUE } from "@profpipe/core/internal";
import {
  type Batch,
  decodeRows,
  Flag,
  type Kind,
  KINDS,
  Order,
  type Row,
  type Site,
} from "../waits/protocol.js";

export const SLICE_MS = 100;

/** Waits of one kind and about one length, on one stack. */
export interface WaitGroup {
  /** Innermost first. Undefined for those whose stack was not taken. */
  readonly sites: readonly Site[] | undefined;
  readonly kind: Kind;
  readonly flags: number;
  /** The same for groups that differ only in their stack. */
  readonly likeness: string;
  ms: number;
  /** The time of waits without a stack that these stand for, by the chance that they had. */
  spareMs: number;
  /** The calls that began them, those of them beside another, and those right after another. */
  calls: number;
  beside: number;
  following: number;
  longestSeries: number;
  /** By what held them up, and by slice of the machine's clock: milliseconds, and calls begun. */
  readonly parts: Map<string | undefined, Map<number, [ms: number, calls: number]>>;
}

export class ThreadWaits {
  /** Why waits are missing, if they are. */
  failure: string | undefined;
  isServing: boolean = false;
  #groups = new Map<string, WaitGroup>();
  /** They count only if no later batch has their end. */
  #unfinished: (() => void)[] = [];
  /** The stacks of those that wait for a timer. */
  sleepers: (readonly Site[])[] = [];
  readonly files: Set<string> = new Set();

  add(batch: Batch): void {
    const { originMs, isServing, failure } = batch;
    this.isServing = isServing;
    this.failure ??= failure;
    for (const { url } of batch.sites) this.files.add(scriptPath(url));
    const stacks = batch.stacks.map((indexes) => indexes.map((i) => batch.sites[i]));
    const keys = stacks.map((sites) =>
      JSON.stringify(sites.map(({ url, line, column }) => [url, line, column])),
    );
    [this.#unfinished, this.sleepers] = [[], []];
    for (const row of decodeRows(batch.rows)) {
      const add = (): void => this.#add(row, originMs, stacks[row.stack], keys[row.stack]);
      const isUnfinished = (row.flags & Flag.isUnfinished) !== 0;
      if (isUnfinished) this.#unfinished.push(add);
      else add();
      if (isUnfinished && KINDS[row.kind] === "timer") this.sleepers.push(stacks[row.stack]);
    }
  }

  /** Gives what it has, and begins anew. */
  take(isLast: boolean): WaitGroup[] {
    if (isLast) for (const add of this.#unfinished.splice(0)) add();
    const groups = [...this.#groups.values()];
    this.#groups = new Map();
    return groups;
  }

  #add(row: Row, originMs: number, sites: Site[] | undefined, stackKey = ""): void {
    const { flags, weight, order, queued } = row;
    const [start, end] = [row.start + originMs, row.end + originMs];
    const ms = end - start;
    if (!(ms > 0)) return;
    const likeness = `${flags} ${row.kind} ${Math.floor(Math.log2(Math.max(ms, 1)) / 2)}`;
    const group = cached(this.#groups, `${likeness} ${stackKey}`, () => ({
      ...{ sites, kind: KINDS[row.kind], flags, likeness, ms: 0, spareMs: 0 },
      ...{ calls: 0, beside: 0, following: 0, longestSeries: 0, parts: new Map() },
    }));
    const calls = Number(order !== Order.sameCall);
    group.ms += ms;
    group.spareMs += Math.max(0, weight - 1) * ms;
    group.calls += calls;
    group.beside += Number(order === Order.sideBySide);
    group.following += Number(order > 1);
    group.longestSeries = Math.max(group.longestSeries, order);

    const held = Math.min(row.held, ms - queued);
    const queue = flags & Flag.lacksConnection ? CONNECTION_QUEUE : POOL_QUEUE;
    spread(group, queue, start, start + queued, 0);
    spread(group, undefined, start + queued, end - held, calls);
    spread(group, BLOCKED_LOOP, end - held, end, 0);
  }
}

function spread(
  group: WaitGroup,
  part: string | undefined,
  start: number,
  end: number,
  calls: number,
): void {
  if (end <= start && calls === 0) return;
  const slices = cached(group.parts, part, () => new Map<number, [number, number]>());
  const first = Math.floor(start / SLICE_MS);
  for (let slice = first; slice === first || slice * SLICE_MS < end; slice++) {
    const cell = cached(slices, slice, (): [number, number] => [0, 0]);
    cell[0] += Math.max(
      0,
      Math.min(end, (slice + 1) * SLICE_MS) - Math.max(start, slice * SLICE_MS),
    );
    if (slice === first) cell[1] += calls;
  }
}
