import type { Recording, Thread } from "./records.js";
import { findWaits } from "./waits.js";

/** In nanoseconds. The arrays have an entry for each sample. */
export interface Timing {
  readonly timestamps: Float64Array;
  /** NaN where the thread was waiting for the profiler. */
  readonly weights: Float64Array;
  /** The time in gaps that were taken for pauses. Each sum is of the thread that has most of it. */
  readonly paused: number;
  /** The work that those gaps are likely to hide, as a share of the rest, since samples came late. */
  readonly hidden: number;
  /** The time in which it waited for the profiler to take an event. */
  readonly waited: number;
  /** That on lines which may have such waiting beside the program's work. It is not left out. */
  readonly mixed: number;
}

/**
 * Weighs each sample by the time since its thread's previous one, because the real rate is well
 * below the requested one. A thread's first sample gets one period.
 */
export function weigh(recording: Recording, period: number | undefined): Timing {
  const { seconds, threadIds, threads, firstEvents, lastEvents } = recording;
  const start = seconds.view().reduce((a, b) => Math.min(a, b), Infinity);
  // Seconds since 1970 in a double have nothing but noise below the microsecond.
  const timeOf = (time: number): number => Math.round((time - start) * 1e6) * 1e3;
  const timestamps = seconds.view().map(timeOf);
  const samplesOf = new Map<number, number[]>([...threads.keys()].map((id) => [id, []]));
  threadIds.view().forEach((id, sample) => samplesOf.get(id)?.push(sample));

  const weights = new Float64Array(timestamps.length);
  const frames = recording.gameFrames.data;
  const sinceEvent = (sample: number): number =>
    Math.max(0, timestamps[sample] - timeOf(lastEvents.data[sample]));

  function weighThread([id, samples]: [number, number[]]): Omit<Timing, "timestamps" | "weights"> {
    const gaps = samples.slice(1).map((sample, i) => ({
      // The wall clock can be set back. That is no time, and the next gap counts from there.
      length: Math.max(0, timestamps[sample] - timestamps[samples[i]]),
      endsFrame: frames[sample] !== frames[samples[i]],
    }));
    const usual = quantile(gaps, 0.5);
    const beat = period ?? usual;
    const isPause = pauseTest(gaps, beat, usual);
    const follows = samples.map((_, i) => i > 0 && !isPause(i - 1));
    const phases = samples.filter((_, i) => !follows[i]).map(sinceEvent);
    // On average, a function goes on for half a period after its last sample.
    const overrun = isInStep(phases, beat) ? 0 : beat / 2;
    let [paused, waited, mixed] = [0, 0, 0];
    samples.forEach((sample, i) => {
      weights[sample] = follows[i] ? gaps[i - 1].length : beat;
      if (follows[i] || i === 0) return;
      paused += gaps[i - 1].length;
      // An event wakes the sampler, so the first sample may come at once, and stand for little.
      const since = sinceEvent(sample);
      if (since < beat) weights[sample] = since + overrun;
    });

    // A pause begins at any moment, so it takes with it a gap that is drawn by its length.
    const counted = gaps.filter((_, i) => follows[i + 1]).map(({ length }) => length);
    const sum = counted.reduce((all, length) => all + length, 0);
    const drawn = counted.reduce((all, length) => all + length * length, 0) / sum;
    const hidden = ((gaps.length - counted.length) * (drawn - Math.max(beat, usual))) / sum || 0;

    const kinds = findWaits(
      samples.map((sample, i) => ({
        stack: recording.stacks[sample],
        weight: weights[sample],
        sinceEvent: follows[i] ? sinceEvent(sample) : NaN,
      })),
      (threads.get(id) as Thread).events,
      beat,
    );
    samples.forEach((sample, i) => {
      if (kinds[i] === "mixed") mixed += weights[sample];
      if (kinds[i] !== "wait") return;
      // The program went on until about its next event.
      const before = samples[i - 1];
      const isFirst = follows[i] && kinds[i - 1] !== "wait";
      const untilEvent = isFirst ? timeOf(firstEvents.data[sample]) - timestamps[before] : 0;
      const work = Math.min(Math.max(0, untilEvent || 0), weights[sample]);
      if (work > 0) weights[before] += work;
      waited += weights[sample] - work;
      weights[sample] = NaN;
    });
    return { paused, hidden, waited, mixed };
  }

  const sums = [...samplesOf].map(weighThread);
  const most = (key: keyof (typeof sums)[number]): number =>
    sums.reduce((largest, each) => Math.max(largest, each[key]), 0);
  return {
    timestamps,
    weights,
    paused: most("paused"),
    hidden: most("hidden"),
    waited: most("waited"),
    mixed: most("mixed"),
  };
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

/**
 * True if the sampler's first sample after a pause always comes equally late. The program then
 * keeps step with it, as when each sample ends a sleep, and its functions end with their samples.
 */
function isInStep(phases: readonly number[], period: number): boolean {
  const lengths = phases.map((length) => ({ length }));
  const [early, late] = [0.25, 0.75].map((share) => quantile(lengths, share));
  return phases.length >= 10 && early > period / 10 && late - early < period / 4;
}

function quantile(gaps: readonly Pick<Gap, "length">[], share: number): number {
  const sorted = Float64Array.from(gaps, ({ length }) => length).sort();
  return sorted.at(Math.floor((sorted.length - 1) * share)) ?? 0;
}
