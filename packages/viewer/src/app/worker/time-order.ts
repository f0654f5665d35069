// One thread's calls in the order of time: samples that follow each other and share a caller are one call.
import {
  CallTree,
  collectStacks,
  groupingOf,
  ProfpipeError,
  type ReducerPlugin,
  type Sample,
  type SampleTimes,
  type Stacks,
  type Table,
  weigh,
} from "@profpipe/core";
import { cached, durationOf, isWaitMetric } from "@profpipe/core/internal";
import { map } from "rxjs";
import type { Box, Thread } from "../protocol.js";
import { threadOf } from "./survey.js";

export interface TimeOrder extends Table<Box> {
  readonly unit: string;
  readonly total: number;
  /** The nanoseconds at the left and right edges. */
  readonly start: number;
  readonly end: number;
  /** The conditions that pick its thread. */
  readonly where: readonly string[];
}

/** As a share of the whole width. */
const THINNEST = 1 / 1200;
const [MOST_BOXES, MOST_ROWS] = [20_000, 1000];
const PAUSES: readonly unknown[] = ["gc", "program"];

export const timeOrder: ReducerPlugin = {
  apiVersion: 1,
  name: "time-order",
  options: { metric: { type: "string", description: "" } },
  report(query, { events }) {
    const labels = ["process", "thread", "source", "state"];
    const metric = query.metric as string | undefined;
    return events({ stacks: true }).pipe(
      collectStacks({ metric, labels, keepTimes: Infinity }),
      map(chartOf),
    );
  },
};

interface Stretch {
  readonly node: number;
  readonly start: number;
  readonly end: number;
  readonly weight: number;
  /** True where the runtime has stopped the program, and the sample does not say in which call. */
  readonly isPause: boolean;
}

function chartOf(stacks: Stacks): TimeOrder {
  const { head, unit } = weigh(stacks);
  const { times } = stacks;
  if (isWaitMetric(stacks.metric))
    throw new ProfpipeError(
      "usage",
      "waits overlap, so only the metrics of CPU time have an order",
    );
  if (!times) throw new ProfpipeError("usage", "no sample with a time is left");
  const tree = new CallTree(stacks.entries, groupingOf("function"));
  const [{ name, where, samples }, ...others] = threadsOf(stacks, times);
  const stretches = stretchesOf(stacks, times, samples, tree);
  const [start, end] = [stretches[0].start, stretches[stretches.length - 1].end];
  let rows: Box[];
  for (let thinnest = THINNEST; (rows = boxesOf(tree, stretches, thinnest)).length > MOST_BOXES;)
    thinnest *= 2;
  const total = stretches.reduce((sum, { weight }) => sum + weight, 0);
  const notes = [
    ...(head.notes ?? []),
    ...(others.length > 0 ? [`This is ${name}. Choose another thread by its name above.`] : []),
  ];
  return { kind: "table", ...head, unit, total, notes, columns: [], rows, start, end, where };
}

type Samples = Thread & { readonly samples: number[] };

/** The one with the most distinct stacks first, since a thread that waits has few. */
function threadsOf({ entries, metrics }: Stacks, times: SampleTimes): Samples[] {
  const threads = new Map<string, Samples & { stacks: number }>();
  const threadOfEntry = entries.map(({ labels }) => {
    const { name, where } = threadOf(labels);
    const thread = cached(threads, [labels.source, ...where].join("\n"), () => ({
      name: where.length > 0 ? name : String(labels.source),
      where,
      samples: [],
      stacks: 0,
    }));
    thread.stacks++;
    return thread;
  });
  // Waits lie among the ticks, and take none of a thread's time.
  const own = times.values.filter((_, i) => !isWaitMetric(metrics[i].name));
  times.entries.forEach((entry, sample) => {
    if (own.length === metrics.length || own.some((values) => values[sample] !== 0))
      threadOfEntry[entry].samples.push(sample);
  });
  return [...threads.values()].sort((a, b) => b.stacks - a.stacks);
}

/** True if ticks weigh the time since the one before, as HashLink's do, and not that until the next. */
function looksBack(
  samples: number[],
  timestamps: Float64Array,
  lengths: Float64Array,
  scale: number,
): boolean {
  let votes = 0;
  for (let i = 1; i + 1 < samples.length; i++) {
    const [time, length] = [timestamps[samples[i]], lengths[samples[i]] * scale];
    const [back, ahead] = [time - timestamps[samples[i - 1]], timestamps[samples[i + 1]] - time];
    votes += Math.sign(Math.abs(ahead - length) - Math.abs(back - length));
  }
  return votes > 0;
}

/** A span has its own length. A tick reaches to its neighbour, unless that is far more than its time. */
function stretchesOf(
  stacks: Stacks,
  times: SampleTimes,
  samples: number[],
  { ends }: CallTree,
): Stretch[] {
  const { metrics, metric, origins } = stacks;
  const { timestamps, values, entries } = times;
  const weights = values[metrics.findIndex(({ name }) => name === metric)];
  const lengths = values[metrics.findIndex(({ unit }) => unit === "nanoseconds")] as
    Float64Array | undefined;
  const origin = { ...origins[0], metrics };
  const scale = origin.per?.count ?? 1;
  samples.sort((a, b) => timestamps[a] - timestamps[b]);
  const spanOf = (sample: number): number =>
    durationOf({ origin, values: values.map((column) => column[sample]) } as unknown as Sample);
  const isBackward =
    lengths && !spanOf(samples[0]) && looksBack(samples, timestamps, lengths, scale);
  return samples.map((sample, i) => {
    const time = timestamps[sample];
    const gap = isBackward ? time - timestamps[samples[i - 1]] : timestamps[samples[i + 1]] - time;
    const own = lengths ? lengths[sample] * scale : gap || 0;
    const wanted = spanOf(sample) || (gap <= 2 * own ? gap : own);
    const length = Math.min(wanted, gap >= 0 ? gap : wanted);
    const { stack, labels } = stacks.entries[entries[sample]];
    return {
      node: ends[entries[sample]],
      start: isBackward ? Math.max(0, time - length) : time,
      end: isBackward ? time : time + length,
      weight: weights[sample],
      isPause: PAUSES.includes(labels.state) && stack?.parent === null,
    };
  });
}

function boxesOf(tree: CallTree, stretches: readonly Stretch[], thinnest: number): Box[] {
  const { parents, rows } = tree;
  const depths = tree.depths();
  const origin = stretches[0].start;
  const length = stretches[stretches.length - 1].end - origin || 1;
  const boxes: Box[] = [];
  /** By row: the call that is running, and the short calls before it. */
  const open: { node: number; x: number; sumBefore: number; isPause?: boolean }[] = [];
  const short: ({ x: number; end: number; total: number } | undefined)[] = [];
  let [now, sum] = [0, 0];

  function endShort(row: number): void {
    const { x = 0, end = 0, total = 0 } = short[row] ?? {};
    short[row] = undefined;
    if (end - x >= thinnest)
      boxes.push({
        figures: { name: "short calls", total },
        row,
        x,
        width: end - x,
        parent: -1,
        key: "",
        merged: true,
      });
  }
  function returnTo(depth: number): void {
    for (let row = open.length - 1; row >= depth; row--) {
      const { node, x, sumBefore } = open.pop() as (typeof open)[number];
      const total = sum - sumBefore;
      const isWide = now - x >= thinnest;
      if (isWide || x - (short[row]?.end ?? x) > thinnest) endShort(row);
      if (isWide)
        boxes.push({
          figures: { ...tree.placeOfRow(rows[node]), total },
          row,
          x,
          width: now - x,
          parent: -1,
          key: "",
        });
      else
        short[row] = { x: short[row]?.x ?? x, end: now, total: (short[row]?.total ?? 0) + total };
    }
  }

  /** Ends the calls that `node` is not in, and gives those that it is in and that are not running. */
  function leaveFor(node: number): number[] {
    const entered: number[] = [];
    let at = node;
    for (; at > 0 && open[depths[at] - 1]?.node !== at; at = parents[at])
      if (depths[at] <= MOST_ROWS) entered.push(at);
    returnTo(depths[at]);
    return entered.reverse();
  }

  for (let i = 0; i < stretches.length; i++) {
    const { node, start, end, weight, isPause } = stretches[i];
    const x = (start - origin) / length;
    if (x - now > 1e-9) returnTo(0);
    // A pause is drawn below the calls that go on after it. Its weight is not theirs.
    if (isPause && !open.at(-1)?.isPause) {
      let resumed = i;
      while (stretches.at(resumed)?.isPause) resumed++;
      leaveFor(stretches.at(resumed)?.node ?? 0);
    }
    const last = open.at(-1);
    if (!isPause) {
      if (last?.isPause) returnTo(open.length - 1);
      for (const each of leaveFor(node)) open.push({ node: each, x, sumBefore: sum });
      sum += weight;
    } else if (last?.isPause && last.node === node) last.sumBefore -= weight;
    else {
      if (last?.isPause) returnTo(open.length - 1);
      open.push({ node, x, sumBefore: sum - weight, isPause });
    }
    now = (end - origin) / length;
  }
  returnTo(0);
  short.forEach((_, row) => endShort(row));
  return boxes.sort((a, b) => a.row - b.row || a.x - b.x);
}
