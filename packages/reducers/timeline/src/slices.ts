import { checkMemory, formatValue, type Place, ProfpipeError } from "@profpipe/core";
import { numberIn } from "@profpipe/core/internal";
import type { EventLog } from "./log.js";

/** A stretch of time, or the events with one value of a label. */
export interface Slice {
  /** Nanoseconds since the capture began; `null` where the events have no times. */
  readonly start: number | null;
  readonly end: number | null;
  /** The busy weight. */
  readonly total: number;
  /** The label's value, which is `null` for the events without one. Empty for a stretch of time. */
  readonly labels: NonNullable<Place["labels"]>;
}

/** Slices with their contents: slice `i` has the pieces from `first[i]` up to `first[i + 1]`. */
export interface Sliced {
  readonly slices: readonly Slice[];
  readonly first: Uint32Array;
  readonly stackIds: Int32Array;
  readonly weights: Float64Array;
}

type Visit = (slice: number, event: number, weight: number) => void;

const MILLISECOND = 1e6;
const [FEWEST_SLICES, MANY_SLICES] = [20, 100_000];
export const MOST_SLICES = 2_000_000;

/** 100 ms, unless that gives too few slices or too many. */
export function usualWidth(duration: number, least: number = MILLISECOND): number {
  const wanted = Math.max(
    Math.min(100 * MILLISECOND, duration / FEWEST_SLICES),
    duration / MANY_SLICES,
    least,
  );
  const power = 10 ** Math.floor(Math.log10(wanted));
  return power * ([5, 2].find((step) => step * power <= wanted) ?? 1);
}

export function checkSliceCount(duration: number, width: number): void {
  if (!(Math.floor(duration / width) > MOST_SLICES)) return;
  const [each, all] = [width, duration].map((time) => formatValue(time, "nanoseconds"));
  throw new ProfpipeError("usage", `slices of ${each} are too many for ${all}`, {
    hint: "Make them longer, or pick a shorter stretch of time.",
  });
}

/** A tick counts where it was taken, and a span is cut where slices meet. */
export function sliceByTime(log: EventLog, start: number, width: number): Sliced {
  const [times, weights] = [log.times.view(), log.weights.data];
  const sliceAt = (time: number): number => Math.max(0, Math.floor((time - start) / width));
  checkSliceCount(log.end - start, width);
  const pieces = (visit: Visit): void => {
    for (let event = 0; event < times.length; event++) {
      const duration = log.durationOf(event);
      let slice = sliceAt(times[event]);
      let left = duration;
      for (
        let cut;
        left > 0 && (cut = times[event] + duration - (start + (slice + 1) * width)) > 0;
        left = cut
      ) {
        visit(slice++, event, (weights[event] / duration) * (left - cut));
      }
      visit(slice, event, left === duration ? weights[event] : (weights[event] / duration) * left);
    }
  };
  return gather(log, pieces, 0, (i) => ({
    start: start + i * width,
    end: start + (i + 1) * width,
    labels: {},
  }));
}

/** Numbers ascend, other values come as they were met, and the events without the label come last. */
export function sliceByLabel(log: EventLog, label: string, isTime: boolean): Sliced {
  const { values } = log;
  const [times, weights, valueIds] = [log.times.view(), log.weights.data, log.valueIds.data];
  const ids = values.map((_, id) => id).slice(1);
  const numbers = values.map(numberIn);
  if (ids.every((id) => numbers[id] !== undefined))
    ids.sort((a, b) => Number(numbers[a]) - Number(numbers[b]));
  const sliceOf = new Int32Array(values.length);
  [...ids, 0].forEach((id, slice) => (sliceOf[id] = slice));

  const starts = new Float64Array(values.length).fill(Infinity);
  const ends = new Float64Array(values.length).fill(-Infinity);
  times.forEach((time, event) => {
    const slice = sliceOf[valueIds[event]];
    starts[slice] = Math.min(starts[slice], time);
    // A tick lasts about until the next one.
    const next = times[event + 1] - time;
    const length =
      log.durationOf(event) ||
      Math.min(isTime ? weights[event] : Infinity, next >= 0 ? next : Infinity);
    ends[slice] = Math.max(ends[slice], time + (length < Infinity ? length : 0));
  });
  const pieces = (visit: Visit): void =>
    times.forEach((_, event) => visit(sliceOf[valueIds[event]], event, weights[event]));
  const known = (time: number): number | null => (Number.isFinite(time) ? time : null);
  return gather(log, pieces, ids.length, (i) => ({
    start: known(starts[i]),
    end: known(ends[i]),
    labels: { [label]: values[ids.at(i) ?? 0] ?? null },
  }));
}

/** A counting sort of the pieces into `fewest` slices or more. */
function gather(
  log: EventLog,
  pieces: (visit: Visit) => void,
  fewest: number,
  describe: (slice: number) => Omit<Slice, "total">,
): Sliced {
  const counts = Array.from({ length: fewest }, () => 0);
  pieces((slice, _, weight) => {
    while (counts.length <= slice) counts.push(0);
    if (weight !== 0) counts[slice]++;
  });
  const first = new Uint32Array(counts.length + 1);
  counts.forEach((count, slice) => (first[slice + 1] = first[slice] + count));

  const next = first.slice();
  const stackIds = new Int32Array(first[counts.length]);
  const weights = new Float64Array(stackIds.length);
  const totals = new Float64Array(counts.length);
  pieces((slice, event, weight) => {
    if (weight === 0) return;
    stackIds[next[slice]] = log.stackIds.data[event];
    weights[next[slice]++] = weight;
    totals[slice] += weight;
  });
  const slices = Array.from(totals, (total, slice): Slice => {
    const { start, end, labels } = describe(slice);
    checkMemory();
    return { start, end, total, labels };
  });
  return { slices, first, stackIds, weights };
}
