import type { Recording } from "./records.js";

/** Nanoseconds, one entry for each sample. */
export interface Timing {
  readonly timestamps: Float64Array;
  readonly weights: Float64Array;
  /** The time in gaps that were taken for pauses, on the thread that has most of it. */
  readonly paused: number;
}

/**
 * Weighs each sample by the time since its thread's previous one, because the real rate is well
 * below the requested one. A thread's first sample, and the first after a pause, get one period.
 */
export function weigh(recording: Recording, period: number | undefined): Timing {
  const { seconds, threadIds } = recording;
  const start = seconds.view().reduce((a, b) => Math.min(a, b), Infinity);
  // Seconds since 1970 in a double have nothing but noise below the microsecond.
  const timestamps = seconds.view().map((time) => Math.round((time - start) * 1e6) * 1e3);
  const samplesOf = new Map<number, number[]>([...recording.threads.keys()].map((id) => [id, []]));
  threadIds.view().forEach((id, sample) => samplesOf.get(id)?.push(sample));

  const weights = new Float64Array(timestamps.length);
  const frames = recording.gameFrames.data;
  let paused = 0;
  for (const samples of samplesOf.values()) {
    const gaps = samples.slice(1).map((sample, i) => ({
      // The wall clock can be set back. That is no time, and the next gap counts from there.
      length: Math.max(0, timestamps[sample] - timestamps[samples[i]]),
      endsFrame: frames[sample] !== frames[samples[i]],
    }));
    const usual = quantile(gaps, 0.5);
    const isPause = pauseTest(gaps, period ?? usual, usual);
    let lost = 0;
    samples.forEach((sample, i) => {
      const isCounted = i > 0 && !isPause(i - 1);
      weights[sample] = isCounted ? gaps[i - 1].length : (period ?? usual);
      if (i > 0 && !isCounted) lost += gaps[i - 1].length;
    });
    paused = Math.max(paused, lost);
  }
  return { timestamps, weights, paused };
}

/** The time between two samples of a thread. */
interface Gap {
  readonly length: number;
  /** True when the program marked the end of a game frame in it. */
  readonly endsFrame: boolean;
}

const SECOND = 1e9;
/** So many ordinary gaps make a pause: as a rule at the end of each frame, once, or for certain. */
const FACTOR = { eachFrame: 3, once: 20, certain: 100 };

/** The dump does not record pauses, so they are told from the sampler's own unevenness. */
function pauseTest(gaps: readonly Gap[], period: number, usual: number): (gap: number) => boolean {
  const within = gaps.filter(({ endsFrame }) => !endsFrame);
  const between = gaps.filter(({ endsFrame }) => endsFrame);
  const ordinary = Math.max(period, quantile(within, 0.9));
  // Heaps pauses the profiler while it waits for the screen, and marks the frame meanwhile.
  const pausesEachFrame = quantile(between, 0.5) > ordinary * FACTOR.eachFrame;
  const certain = Math.max(SECOND, usual * FACTOR.certain);
  return (gap) => {
    const { length, endsFrame } = gaps[gap];
    if (length > certain || (endsFrame && pausesEachFrame && length > ordinary)) return true;
    // A sampler that was only held up takes the samples that it owes at once.
    const catchesUp = (gaps.at(gap + 1)?.length ?? period) < period / 2;
    return length > ordinary * FACTOR.once && !catchesUp;
  };
}

function quantile(gaps: readonly Gap[], share: number): number {
  const sorted = Float64Array.from(gaps, ({ length }) => length).sort();
  return sorted.at(Math.floor((sorted.length - 1) * share)) ?? 0;
}
