// At each tick, Julia's wall-time profiler samples one task that it picks at random. So a sample
// stands for the time between its task's samples, however many tasks there are.
import { framesOf, type Labels, metrics, type Output, perStack, type Stack } from "@profpipe/core";
import { cached, ESTIMATED_WAIT, waitMetrics } from "@profpipe/core/internal";
import { createCostLabeller } from "../costs.js";
import type { Profile, ProfileRecord } from "../profile.js";
import { runtime } from "../runtime.js";
import type { Header } from "./header.js";

/** A task with one sample is taken to be one of those seen within so many ticks of it. */
const NEARBY = 16;

/** By a function of Base and its file. The outermost match counts. */
const KINDS: readonly (readonly [RegExp, string])[] = [
  [/^(sleep|timedwait|wait) asyncevent\.jl$/, "timer"],
  [/ process\.jl$/, "child process"],
  [/ (stream|Sockets|addrinfo)\.jl$/, "socket"],
  [/ FileWatching\.jl$/, "file"],
  [
    /^(_wait|sync_end|fetch|_wait_multiple) task\.jl$| (channels|lock|threadingconstructs)\.jl$/,
    "another task",
  ],
];

const isProgram = (stack: Stack): boolean =>
  framesOf(stack).some((frame) => !frame.internal && !runtime.isLibrary?.(frame.func.file, frame));

function kindOf(stack: Stack): string {
  const frames = framesOf(stack).filter(({ internal }) => !internal);
  const caller = frames.findLastIndex((frame) => !runtime.isLibrary?.(frame.func.file, frame));
  const calls = frames
    .slice(caller + 1)
    .map(({ func }) => `${func.name} ${func.file.replace(/^.*[/\\]/, "")}`);
  return (
    calls.flatMap((call) => KINDS.find(([pattern]) => pattern.test(call))?.[1] ?? []).at(0) ??
    "other"
  );
}

export function beginWallTime(out: Output, { sampling, totals }: Header): Profile {
  const capture = out.begin({
    metrics: [metrics.time, metrics.samples, waitMetrics.wait, waitMetrics.background],
    foldByAddress: true,
  });
  const held: ProfileRecord[] = [];
  const withCost = createCostLabeller(out);
  const [kinds, inProgram] = [perStack(kindOf), perStack(isProgram)];

  function flush(isWhole: boolean): void {
    const cycles = held.at(-1)?.clock || Infinity;
    const duration = isWhole && totals.elapsed ? totals.elapsed : held.length * sampling * 1e9;
    const spans = spansOf(held);
    // Julia has tasks of its own, and one for each thread to sleep in.
    const programs = new Set(
      held.filter(({ stack }) => inProgram(stack)).map(({ labels }) => labels.task),
    );
    let waited = 0;
    held.splice(0).forEach(({ stack, labels }, i) => {
      const time = Math.round((spans[i] / cycles) * duration);
      if (labels.state !== "sleeping")
        return capture.sample({ stack, labels: withCost(stack, labels), values: [time, 1, 0, 0] });
      const waiting: Labels = out.labels({ task: labels.task, waits_for: kinds(stack) });
      const isOwn = programs.has(labels.task);
      if (isOwn) waited += time;
      capture.sample({ stack, labels: waiting, values: isOwn ? [0, 0, time, 0] : [0, 0, 0, time] });
    });
    capture.counter(ESTIMATED_WAIT, waited);
  }
  return { capture, emit: (record) => void held.push(record), flush };
}

/** For each sample, the cycles from halfway to its task's previous one until halfway to its next. */
function spansOf(samples: readonly ProfileRecord[]): Float64Array {
  const ticksOf = new Map<unknown, number[]>();
  samples.forEach(({ labels }, tick) => cached(ticksOf, labels.task, () => []).push(tick));
  const between = (from: number, to: number): number =>
    Math.max(0, Number(samples[to]?.clock) - Number(samples[from]?.clock));
  function usualAt(tick: number): number {
    const [from, to] = [Math.max(0, tick - NEARBY), Math.min(samples.length - 1, tick + NEARBY)];
    const tasks = new Set(samples.slice(from, to + 1).map(({ labels }) => labels.task));
    return (tasks.size * between(from, to)) / (to - from || 1);
  }
  const spans = new Float64Array(samples.length);
  for (const ticks of ticksOf.values()) {
    ticks.forEach((tick, i) => {
      const [before, after] = [between(ticks[i - 1], tick), between(tick, ticks[i + 1])];
      spans[tick] = ((before || after) + (after || before)) / 2 || usualAt(tick);
    });
  }
  return spans;
}
