import { type Input, type Output, restoreMarks, type Stack } from "@profpipe/core";
import { meaningsOf } from "./meaning.js";
import type { SpeedscopeFile } from "./read-file.js";
import { EMPTY_PATH } from "./timeline.js";

/** How many samples go out before timers and signals get a turn. */
const BATCH = 1 << 18;
/** Beyond any counter, and far from where sums become infinite. */
const LARGEST_VALUE = 2 ** 64;

export async function emitFile(file: SpeedscopeFile, input: Input, out: Output): Promise<void> {
  const meanings = meaningsOf(file, input);
  if (meanings.length === 0) return;
  const stacks = stacksOf(file, input, out);
  const metrics = [...new Map(meanings.map(({ metric }) => [metric.name, metric])).values()];
  const active = (typeof file.active === "number" && meanings[file.active]) || meanings[0];
  const capture = out.begin({
    metrics,
    defaultMetric: active.metric.name,
    ordered: meanings.every(({ ordered }) => ordered),
    breakdowns: new Set(meanings.map(({ thread }) => thread)).size > 1 ? ["thread"] : [],
    ...restoreMarks(file.marks, out),
  });

  for (const [index, { facts, timeline }] of file.profiles.entries()) {
    const { metric, factor, ordered, thread } = meanings[index];
    const { paths, weights, starts } = timeline;
    const labels = out.labels({ thread });
    const isTimed = ordered && metric.unit === "nanoseconds";
    const startValue = facts.get("startValue");
    const zero = Number.isFinite(startValue) ? Number(startValue) : 0;
    let elapsed = 0;

    // The lengths differ only in a file that is cut short.
    for (let i = 0; i < Math.min(paths.length, weights.length); i++) {
      if (i % BATCH === BATCH - 1) await new Promise((resolve) => setTimeout(resolve));
      const value = scale(weights.data[i], factor);
      if (value === 0) continue;
      if (i < starts.length) elapsed = scale(starts.data[i] - zero, factor);
      if (Math.abs(value) > LARGEST_VALUE || !Number.isFinite(elapsed)) {
        input.fail(`a weight or a time of profile ${index + 1} is too large`);
      }
      capture.sample({
        stack: paths.data[i] === EMPTY_PATH ? null : stacks[paths.data[i]],
        labels,
        values: metrics.map(({ name }) => (name === metric.name ? value : 0)),
        timestamp: isTimed ? elapsed : undefined,
      });
      elapsed += value;
    }
  }
}

function stacksOf(
  { paths, frames, isPartial }: SpeedscopeFile,
  input: Input,
  out: Output,
): Stack[] {
  const stacks: Stack[] = [];
  for (let path = 0; path < paths.size; path++) {
    const [parent, index] = [paths.parentOf(path), paths.frameOf(path)];
    if (index >= frames.length && !isPartial) {
      input.fail(`frame ${index} is used, but "shared.frames" has only ${frames.length}`);
    }
    const frame = frames.at(index) ?? out.frame({ func: { name: `(frame ${index})` } });
    stacks.push(out.push(parent === EMPTY_PATH ? null : stacks[parent], frame));
  }
  return stacks;
}

/** 0.07 s is 70,000,000 ns, where floating point makes it 70,000,000.00000001. */
function scale(weight: number, factor: number): number {
  const value = weight * factor;
  const whole = Math.round(value);
  return factor > 1 && Math.abs(value - whole) < 1e-3 ? whole : value;
}
