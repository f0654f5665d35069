import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { formatLocation, formatValue, printable, ProfpipeError } from "@profpipe/core";
import type { LeakRow } from "@profpipe/reducer-heap";
import { type Container, filling } from "./containers.js";
import { OwnHeap } from "./own-heap.js";

export interface LeakOptions {
  /**
   * The calls up to the last dump of the verdict. A cache has to be full after six tenths of them.
   * By default it is 10,000, or as many as take about 20 seconds or leak 100 MiB.
   */
  readonly repeats?: number;
}

export interface LeakError extends Error {
  /** The holders that grow, as `leaks` gives them. */
  readonly leaks: readonly LeakRow[];
}

/** The shares of the repeats, and the milliseconds, of the stretches before the first dump. */
const [WARM_UP, FIRST, FILL] = [
  { share: 0.1, ms: 300 },
  { share: 0.1, ms: 500 },
  { share: 0.4, ms: 10_000 },
];
const FEWEST_REPEATS = 10;
const MOST_FILL_BYTES = 60 * 2 ** 20;
/** Tracing makes allocation ten times as slow, so it begins only once a leak is certain. */
const TRACED = { count: 1000, ms: 2000 };
/** Half of a pointer. What grows by less does not grow with the repeats. */
const LEAST_BYTES_EACH = 4;
const MOST_TOLD = 5;

/**
 * Calls a function again and again, and throws if the heap grows with the repeats. The error names
 * each holder, and the function that allocates what it gains. The function gets the number of its
 * call, from 0, and is awaited.
 *
 * @example
 * ```ts
 * test("a request leaves nothing behind", () => assertNoLeak(() => app.inject("/")), 60_000);
 * ```
 */
export async function assertNoLeak(
  step: (index: number) => unknown,
  options: LeakOptions = {},
): Promise<void> {
  const { repeats = 10_000 } = options;
  if (!(repeats >= 10 * FEWEST_REPEATS && repeats < Infinity))
    throw new ProfpipeError("usage", `repeats must be a number from ${10 * FEWEST_REPEATS} on`);
  let done = 0;
  async function repeat(count: number, ms: number = Infinity): Promise<number> {
    const [first, until] = [done, performance.now() + (options.repeats ? Infinity : ms)];
    const goesOn = (): boolean =>
      done - first < FEWEST_REPEATS || (done - first < count && performance.now() < until);
    while (goesOn()) await step(done++);
    return done - first;
  }

  const folder = await mkdtemp(join(tmpdir(), "profpipe-"));
  const heap = new OwnHeap(folder, step);
  async function stillFilling(containers: readonly Container[], calls: number): Promise<LeakRow[]> {
    const before = await heap.count(containers);
    await repeat(calls);
    return filling(containers, before, await heap.count(containers), LEAST_BYTES_EACH * calls);
  }
  try {
    await repeat(repeats * WARM_UP.share, WARM_UP.ms);
    const warm = await heap.weigh();
    const count = await repeat(repeats * FIRST.share, FIRST.ms);
    const bytesEach = Math.max(1, ((await heap.weigh()) - warm) / count);
    await repeat(
      Math.min(repeats * FILL.share, options.repeats ? Infinity : MOST_FILL_BYTES / bytesEach),
      FILL.ms,
    );
    const filled = await heap.dump();
    // An array grows by half when it is full, so this stretch is long enough to show that.
    const last = await repeat(Math.ceil((done * 2) / 3));
    const final = await heap.dump();
    const { leaks, containers } = await heap.compare(filled, final, LEAST_BYTES_EACH * last);
    if (leaks.length === 0) {
      const rows = containers.length > 0 ? await stillFilling(containers, last) : [];
      if (rows.length > 0) throw leakError(rows, last, done);
      return;
    }

    const all = done;
    // V8 may give an object that is older than the tracing another's site, so it has dumps of its own.
    await heap.trace();
    await repeat(Math.min(last, TRACED.count), TRACED.ms);
    const traced = await heap.compare(final, await heap.dump());
    throw leakError(
      leaks.map((row) => withSites(row, traced.leaks)),
      last,
      all,
    );
  } finally {
    heap.close();
    await rm(folder, { recursive: true, force: true });
  }
}

function withSites(row: LeakRow, traced: readonly LeakRow[]): LeakRow {
  const twin = traced.find(({ path }) => path === row.path);
  if (!twin?.allocatedAt) return row;
  const scaled = (bytes: number): number => Math.round((bytes * row.bytes) / twin.bytes);
  const allocatedAt = twin.allocatedAt.map((site) => ({ ...site, bytes: scaled(site.bytes) }));
  return { ...row, allocatedAt, site: twin.site };
}

function leakError(leaks: readonly LeakRow[], count: number, done: number): LeakError {
  const lines = leaks
    .slice(0, MOST_TOLD)
    .map(({ path, bytes, gained, callbacks, allocatedAt = [] }) => {
      const growth = `${path} grew by ${formatValue(Math.round(bytes / count), "bytes")} a repeat`;
      const site = allocatedAt.at(0);
      const parts = [
        gained ? `${growth} (${gained})` : growth,
        ...(site ? [`allocated in ${site.name || "(anonymous)"} at ${formatLocation(site)}`] : []),
        ...(callbacks.length > 0 ? [`with the callback ${callbacks[0]}`] : []),
      ];
      return `  ${printable(parts.join(", "))}`;
    });
  const [last, all] = [count, done].map((each) => formatValue(each, "count"));
  const message = [
    `Memory grows with the repeats. In the last ${last} of ${all}:`,
    ...lines,
    "If that is a cache which is still filling, give more repeats.",
  ].join("\n");
  return Object.assign(new Error(message), { name: "LeakError", leaks });
}
