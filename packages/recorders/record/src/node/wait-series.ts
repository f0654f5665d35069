// From judged waits to stacks that source maps can rewrite, and on to the series of a capture.
import { readFileSync } from "node:fs";
import {
  framesOf,
  type Labels,
  type Output,
  scriptPath,
  type Stack,
  type Warning,
} from "@profpipe/core";
import { cached, waitMetrics } from "@profpipe/core/internal";
import type { WaitFrame, WaitSeries } from "@profpipe/importer-v8";
import { notRecorded } from "../adapter.js";
import { attempt } from "../procfs.js";
import type { Site } from "../waits/protocol.js";
import { type JudgedWaits, judgeWaits, ownPlaceOf } from "./judge-waits.js";
import type { ProfiledThread } from "./profiled-thread.js";
import type { ThreadSamples } from "./samples.js";
import { SLICE_MS } from "./thread-waits.js";

const NO_STACK = "(no stack)";
/** What may stand between V8's two ideas of where a function begins: keywords, and its name. */
const HEAD = /^(?!(async\s*)?(\(|[\w$]+\s*=>)|class\b)[\p{ID_Continue}$#*\s.[\]]+(?=\()/u;

interface TakenWaits {
  /** Source maps replace their stacks. */
  readonly threads: Pick<ThreadSamples, "stacks" | "weights">[];
  readonly estimatedNs: number;
  readonly warnings: Warning[];
  readonly seriesFrom: (startUs: number) => WaitSeries[];
}

/** @param samples - Those of each thread, in the same stretch of time. */
export function takeWaits(
  all: readonly ProfiledThread[],
  samples: readonly ThreadSamples[],
  isLast: boolean,
  out: Output,
  scripts: ReadonlyMap<string, string>,
): TakenWaits {
  const stackOf = createStackMaker(out, scripts);
  const taken = all.map(({ waits, session }) => waits.take(isLast || session.isClosed));
  const hasOwn = taken.map((groups) => groups.some((group) => ownPlaceOf(group, 1) !== ""));
  const threads = taken.map((groups, i) => {
    const { labels, times, endTime } = samples[i];
    const judged = judgeWaits(groups, {
      lifeMs: (endTime - (times.data[0] || endTime)) / 1000,
      isServing: all[i].waits.isServing,
      sleepers: all[i].waits.sleepers,
      hasOwnWaits: hasOwn[i],
      isHelper: !hasOwn[i] && hasOwn.includes(true),
      hasChildren: samples.some((other) => other.labels.pid > labels.pid),
    });
    const stacks = judged.map(({ group }) => stackOf(group.sites));
    return { judged, labels, stacks, weights: stacks.map(() => 1) };
  });
  const estimatedMs = threads
    .flatMap(({ judged }) => judged.filter(({ metric }) => metric === waitMetrics.wait.name))
    .reduce((sum, { group, scale }) => sum + group.ms * (scale - 1), 0);
  return {
    threads,
    estimatedNs: Math.round(estimatedMs * 1e6),
    warnings: all.flatMap(({ waits: { failure }, samples: { labels } }) =>
      failure
        ? notRecorded(`waits of ${labels.process} (process ${labels.pid}) are missing: ${failure}.`)
        : [],
    ),
    seriesFrom: (startUs) =>
      threads.flatMap(({ judged, stacks, labels }) => seriesOf(judged, stacks, labels, startUs)),
  };
}

/** Gives stacks whose functions begin where those of a CPU profile do, as source maps expect. */
function createStackMaker(
  out: Output,
  scripts: ReadonlyMap<string, string>,
): (sites: readonly Site[] | undefined) => Stack {
  const texts = new Map<string, string[]>();
  const linesOf = (file: string): string[] =>
    (
      scripts.get(file) ??
      attempt(() => (file.startsWith("node:") ? "" : readFileSync(file, "utf8")), "")
    ).split(/\r\n?|[\n\u2028\u2029]/);

  return (sites) => {
    if (!sites) return out.stack([out.frame({ func: { name: NO_STACK } })]);
    const frames = sites.map(({ name, url, start: [first, at], line, column }) => {
      const file = scriptPath(url);
      const isFunction = !name.startsWith("<") && (name !== "" || first > 1 || at > 1);
      const text = cached(texts, file, linesOf)[first - 1]?.slice(at - 1, at + 200) ?? "";
      const head = (isFunction && HEAD.exec(text)?.[0]) || "";
      return out.frame({
        func: { name, file, line: first, column: at + head.length },
        line,
        column,
      });
    });
    return out.stack(frames.reverse());
  };
}

/**
 * @param stacks - One for each of `judged`.
 * @param startUs - The start of the capture. What was before it counts for its first slice.
 */
function seriesOf(
  judged: readonly JudgedWaits[],
  stacks: readonly Stack[],
  thread: Labels,
  startUs: number,
): WaitSeries[] {
  type Sums = Omit<WaitSeries, "slices"> & { cells: Map<number, [number, number]> };
  const all = new Map<string, Sums>();
  judged.forEach(({ group, scale, metric, labels: own }, i) => {
    const frames = framesOf(stacks[i]).map(({ func, line }): WaitFrame => [
      func.name,
      func.file,
      ...known(func.line, func.column, line),
    ]);
    for (const [part, slices] of group.parts) {
      const labels = { ...thread, ...own, held_up_by: part };
      const { cells } = cached(all, JSON.stringify([metric, labels, frames]), () => ({
        metric,
        labels,
        frames,
        cells: new Map(),
      }));
      for (const [slice, [ms, calls]] of slices) {
        const start = Math.max(0, Math.round(slice * SLICE_MS * 1000 - startUs));
        const cell = cached(cells, start, (): [number, number] => [0, 0]);
        cell[0] += ms * 1e6 * scale;
        cell[1] += calls * scale;
      }
    }
  });
  return Array.from(all.values(), ({ cells, ...series }) => ({
    ...series,
    slices: Array.from(
      cells,
      ([start, [time, calls]]) => [start, Math.round(time), Math.round(calls)] as const,
    ),
  }));
}

function known(...numbers: [number, number, number]): [number, number, number] {
  return numbers.map((each) => Math.max(0, each)) as [number, number, number];
}
