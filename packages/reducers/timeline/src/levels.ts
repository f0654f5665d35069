import type { Gauge } from "@profpipe/core";

/** The memory in a short stretch that begins at `at`. */
export interface Level {
  readonly at: number;
  low: number;
  high: number;
  last: number;
}

const MOST_LEVELS = 2 ** 16;

/** Memory over time, or over a count of events. The longer it gets, the coarser it is kept. */
export class Levels {
  all: Level[] = [];
  #width = 1;

  add(at: number, value: number): void {
    this.#merge(at, value, value, value);
    while (this.all.length > MOST_LEVELS) {
      const finer = this.all;
      [this.all, this.#width] = [[], this.#width * 2];
      for (const { at, low, high, last } of finer) this.#merge(at, low, high, last);
    }
  }

  #merge(at: number, low: number, high: number, last: number): void {
    const latest = this.all.at(-1);
    if (!latest || Math.floor(at / this.#width) > Math.floor(latest.at / this.#width))
      return void this.all.push({ at, low, high, last });
    latest.low = Math.min(latest.low, low);
    latest.high = Math.max(latest.high, high);
    latest.last = last;
  }
}

/** Each gauge counts from its first reading to its last. */
export function sumOfGauges(gauges: readonly Gauge[]): Level[] {
  const end = gauges.reduce((latest, { times }) => Math.max(latest, times.at(-1) ?? 0), 0);
  const changes = gauges.flatMap(({ times, values }) => [
    ...times.map((at, i) => ({ at, by: values[i] - (values[i - 1] ?? 0), isReading: true })),
    { at: Number(times.at(-1)), by: -Number(values.at(-1)), isReading: false },
  ]);
  const levels = new Levels();
  let sum = 0;
  for (const { at, by, isReading } of changes
    .filter((each) => each.isReading || each.at < end)
    .sort((a, b) => a.at - b.at)) {
    sum += by;
    if (isReading) levels.add(at, sum);
  }
  return levels.all;
}

/** The extremes in each of so many slices. Memory stays as it was until the next reading. */
export function sliceLevels(
  levels: readonly Level[],
  start: number,
  width: number,
  count: number,
): (Level | undefined)[] {
  let next = 0;
  let carried: number | undefined;
  return Array.from({ length: count }, (_, i) => {
    const at = start + i * width;
    for (; next < levels.length && levels[next].at < at; next++) carried = levels[next].last;
    const first = next;
    while (next < levels.length && levels[next].at < at + width) next++;
    const own = levels.slice(first, next);
    if (carried !== undefined && own.at(0)?.at !== at)
      own.unshift({ at, low: carried, high: carried, last: carried });
    if (own.length === 0) return undefined;
    carried = own[own.length - 1].last;
    const low = own.reduce((least, each) => Math.min(least, each.low), Infinity);
    return { at, low, high: highestOf(own), last: carried };
  });
}

export function highestOf(levels: readonly Level[]): number {
  return levels.reduce((most, { high }) => Math.max(most, high), 0);
}
