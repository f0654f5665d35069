import type { WeightedStack } from "@profpipe/core";
import { type Baseline, sectionOf } from "./baseline.js";
import type { BaselineRow } from "./rows.js";
import type { Run } from "./run.js";

/**
 * A run of time as it was read when version 1 of the baseline was written, so that such a file gives
 * the verdicts that it gave: with idle time, without V8's executing lines, and with Julia's
 * collector and compiler as `running`.
 */
export function asInVersion1(run: Run): Run {
  const isFrom = (formats: RegExp): boolean =>
    run.origins.every(({ format }) => formats.test(format));
  const [isV8, isJulia] = [/^(v8-cpuprofile|live-cpu)$/, /^julia-/].map(isFrom);
  function asRead(entry: WeightedStack): WeightedStack {
    const { stack, labels } = entry;
    if (isV8 && stack) {
      const { table, func } = stack.frame;
      return { ...entry, stack: table.push(stack.parent, table.frame({ func })) };
    }
    const wasRunning = isJulia && (labels.state === "gc" || labels.state === "compiling");
    return wasRunning ? { ...entry, labels: { ...labels, state: "running" } } : entry;
  }
  const sections = run.withIdle.map((stacks) => ({
    ...stacks,
    entries: stacks.entries.map(asRead),
  }));
  return { ...run, sections, idle: "included" };
}

/** A baseline that holds a sample as it was recorded, on the scale of the whole program. */
export function scaledUpBaseline(baseline: Baseline): Baseline {
  const { conditions, sections, unit } = baseline;
  const sampled = conditions.filter((each) => each.startsWith("sampled at "));
  const rate = Number(sampled.at(0)?.split(" ").at(-1));
  // Nothing says which weight is from which of several rates.
  if (sampled.length !== 1 || !(rate > 0)) return baseline;
  const scaled = ({ self, runs, variance, ...place }: BaselineRow): BaselineRow => ({
    ...place,
    self: self / rate,
    runs: runs?.map((weight) => weight / rate),
  });
  return {
    ...baseline,
    conditions: conditions.filter((each) => each !== sampled[0]),
    sections: sections.map(({ name, rows, account: { unplaced, dropped } = {} }) =>
      sectionOf(name, rows.map(scaled), unit, {
        account: { unplaced: unplaced?.map(scaled), dropped: dropped?.map(scaled) },
      }),
    ),
  };
}
