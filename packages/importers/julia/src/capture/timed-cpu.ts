// Julia's sampler waits its delay after each sample, and longer on a busy machine, so a sample
// stands for more than the delay.
import { isIdle, type Output } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import { beginCpu, type CpuSample, type Profile } from "../profile.js";
import type { Header } from "./header.js";

/** Holds a profile's samples until their number says how much time each stands for. */
export function beginTimedCpu(out: Output, { sampling, totals }: Header): Profile {
  const held: CpuSample[] = [];
  const profile = beginCpu(out, sampling, true, (sample) => held.push(sample));
  const period = profile.capture.origin.period?.value ?? 0;

  function timeOfSample(): number {
    const { cpu = 0, otherPrograms = 0, otherThreads = 0, elapsed = 0 } = totals;
    const threads = new Map<unknown, { samples: number }>();
    for (const { labels } of held) cached(threads, labels.thread, () => ({ samples: 0 })).samples++;
    const ticks = Math.max(...[...threads.values()].map(({ samples }) => samples));
    const busy = held.filter((sample) => !isIdle(sample)).length;
    // A sample cannot stand for more than the time between ticks. What is left was not sampled.
    const time = Math.min(
      (cpu - otherPrograms - otherThreads) / (busy || Infinity),
      elapsed / ticks,
    );
    return Math.max(period, time);
  }

  return {
    ...profile,
    flush(isWhole) {
      const values = isWhole && period > 0 ? [1, timeOfSample()] : undefined;
      for (const sample of held.splice(0))
        profile.capture.sample(values ? { ...sample, values } : sample);
    },
  };
}
