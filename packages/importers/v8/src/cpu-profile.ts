import {
  checkMemory,
  Column,
  type Importer,
  type Input,
  metrics,
  type Output,
  type Runtime,
  type Sample,
  type StackTable,
} from "@profpipe/core";
import { ESTIMATED_WAIT } from "@profpipe/core/internal";
import { type Fail, isCount, isListOf, isRecord } from "./json-shapes.js";
import { outline } from "./outline.js";
import { parseCallFrame } from "./profile/call-tree.js";
import {
  type CpuNode,
  NANOSECONDS_PER_MICROSECOND,
  sitesOf,
  tally,
  type Ticks,
  ticksOf,
} from "./profile/cpu-samples.js";
import { markCutSites } from "./profile/cut-stacks.js";
import { isHeadTree, listedNodes, readHeadTree, type TreeNode } from "./profile/head-tree.js";
import {
  addMeasures,
  checkLength,
  openRecording,
  parseRecording,
  type Recording,
} from "./profile/recording.js";
import { withThreads } from "./profile/threads.js";
import { amongWaits, parseWaitSeries, WAIT_METRICS, type WaitSeries } from "./profile/waits.js";
import { runtime } from "./runtime.js";

/** The members of a `.cpuprofile`, as far as the file has them. */
interface Members {
  nodes?: CpuNode[];
  startTime?: number;
  endTime?: number;
  samples?: Column<Float64Array>;
  timeDeltas?: Column<Float64Array>;
  profpipe?: Recording;
  waits?: WaitSeries[];
  head?: TreeNode[];
  timestamps?: Column<Float64Array>;
}

/** An origin outlives its import, so the ticks go with the stacks and not with it. */
const ticksByTable = new WeakMap<StackTable, Ticks>();
const withTimes: Runtime = {
  ...runtime,
  knowsLine: (stack, from, until) =>
    ticksByTable.get(stack.frame.table)?.knowsLine(stack, from, until) ?? false,
};

/** Reads a `.cpuprofile`: a sample for each tick, labelled with its `state`. */
export function v8CpuProfile(): Importer<Sample> {
  return {
    apiVersion: 1,
    name: "v8-cpuprofile",
    runtime,
    description: "A CPU profile of Node.js or Chrome (.cpuprofile)",
    howToCapture: "Run `profpipe record -- node app.js`, or `node --cpu-prof app.js`.",
    whyEmpty:
      "The profiler was stopped before its first tick; profile for longer, or sample more often.",
    detect(head) {
      const members = outline(head);
      const nodes = members.get("nodes") ?? "";
      if (nodes.startsWith("[{") && nodes.includes('"callFrame":')) return true;
      if (isHeadTree(members.get("head") ?? "")) return true;
      const marks = ["nodes", "startTime", "endTime", "timeDeltas"].filter((key) =>
        members.has(key),
      );
      return marks.length >= 3 || members.has("timeDeltas") ? "maybe" : false;
    },
    async read(input, out) {
      const fail: Fail = (reason) => input.fail(reason);
      const members: Members = {};
      let isWhole = true;
      try {
        await readMembers(input, members, fail);
      } catch (error) {
        out.recover(error);
        isWhole = false;
      }
      if (members.head && !members.nodes) modernize(members, members.head, isWhole, fail);
      if (isWhole) checkMembers(members, fail);
      emit(members, isWhole, out, fail);
    },
  };
}

async function readMembers(input: Input, members: Members, fail: Fail): Promise<void> {
  const json = input.json();
  await json.members(async (key) => {
    if (Object.hasOwn(members, key)) fail(`there is a second "${key}"`);
    if (key === "nodes") {
      const nodes: CpuNode[] = (members.nodes = []);
      await json.values((node) => nodes.push(parseNode(node, fail)));
    } else if (key === "startTime" || key === "endTime") {
      const time = await json.value();
      members[key] = isTime(time) ? time : fail(`"${key}" is not a time`);
    } else if (key === "profpipe") {
      members.profpipe = parseRecording(await json.value(), fail);
    } else if (key === "waits") {
      const waits: WaitSeries[] = (members.waits = []);
      await json.values((series) => waits.push(parseWaitSeries(series, fail)));
    } else if (key === "head") {
      await readHeadTree(json, (members.head = []));
    } else if (key === "samples" || key === "timeDeltas" || key === "timestamps") {
      const column = (members[key] = new Column(Float64Array));
      await json.numbers((batch) => {
        if (!batch.every(isTime)) fail(`"${key}" has an impossibly large number`);
        for (const number of batch) column.push(number);
      });
    }
  });
}

/** The old layout has its start and end in seconds, often whole ones, and a time for each sample. */
function modernize(members: Members, tree: TreeNode[], isWhole: boolean, fail: Fail): void {
  members.nodes = listedNodes(tree, isWhole).map((node) => parseNode(node, fail));
  const { startTime = 0, endTime = 0, timestamps } = members;
  if (!timestamps?.length) {
    const hasEnd = endTime > startTime;
    [members.startTime, members.endTime] = hasEnd ? [startTime * 1e6, endTime * 1e6] : [];
    return;
  }
  const times = timestamps.view();
  const [first, last] = [times[0], times[times.length - 1]];
  // A further timestamp is the end of the last sample, which else lasts as long as the others.
  const hasEnd = times.length - 1 === members.samples?.length;
  const end = hasEnd ? last : last + Math.round((last - first) / Math.max(1, times.length - 1));
  if (hasEnd) timestamps.length--;
  for (let i = times.length - 1; i >= 0; i--) times[i] -= i > 0 ? times[i - 1] : first;
  [members.timeDeltas, members.startTime, members.endTime] = [timestamps, first, end];
}

function isTime(value: unknown): value is number {
  return typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER;
}

function parseNode(value: unknown, fail: Fail): CpuNode {
  if (!isRecord(value) || !isCount(value.id)) return fail('a node has no "id"');
  const { id, children = [], parent, hitCount = 0 } = value;
  if (!isListOf(children, isCount)) return fail(`the children of node ${id} are not ids`);
  if (parent !== undefined && !isCount(parent)) return fail(`the parent of node ${id} is no id`);
  if (!isCount(hitCount)) return fail(`the "hitCount" of node ${id} is not a count`);
  const callFrame = parseCallFrame(value.callFrame, fail);
  // Lines only refine a node, so a profile is still whole without them.
  const positionTicks = isListOf(value.positionTicks, isLineTicks)
    ? value.positionTicks
    : undefined;
  return { id, callFrame, children, parent, hitCount, positionTicks };
}

function isLineTicks(value: unknown): value is { line: number; ticks: number } {
  return isRecord(value) && Number.isSafeInteger(value.line) && isCount(value.ticks);
}

function checkMembers({ nodes, samples, timeDeltas, profpipe }: Members, fail: Fail): void {
  if (!nodes) fail('the CPU profile has no "nodes"');
  if (profpipe) checkLength(profpipe, samples?.length ?? 0, "samples", fail);
  if (timeDeltas && timeDeltas.length !== (samples?.length ?? 0)) {
    fail(`there are ${samples?.length ?? 0} samples, but ${timeDeltas.length} time deltas`);
  }
  const ids = new Set(nodes.map(({ id }) => id));
  const children = new Set<number>();
  for (const node of nodes) {
    for (const child of node.children ?? []) {
      if (!ids.has(child)) fail(`node ${node.id} has the child ${child}, which is not there`);
      checkMemory();
      children.add(child);
    }
  }
  const roots = nodes.filter(({ id, parent }) => parent === undefined && !children.has(id));
  if (roots.length > 1) fail(`node ${roots[1].id} has no parent, but is not the root`);
}

function emit(members: Members, isWhole: boolean, out: Output, fail: Fail): void {
  const { nodes = [], startTime, endTime, profpipe, waits } = members;
  const samples = members.samples?.view() ?? [];
  const timeDeltas = members.timeDeltas?.view() ?? [];
  const threads = profpipe?.threads ?? [];
  const sites = withThreads(sitesOf(nodes, out, fail), samples, profpipe, out);
  const recorded = profpipe && openRecording(profpipe, withTimes, out);
  const hasEnd = startTime !== undefined && endTime !== undefined && isWhole;
  const duration = hasEnd ? Math.max(0, endTime - startTime) : 0;

  if (timeDeltas.length > 0 && samples.length > 0 && nodes.length > 0) {
    const ticks = ticksOf(
      { nodes, startTime: 0, endTime: duration, samples, timeDeltas },
      sites,
      out,
      threads,
    );
    const capture = out.begin({
      metrics: [metrics.time, metrics.samples, ...(waits ? WAIT_METRICS : [])],
      ordered: true,
      runtime: withTimes,
      ...recorded,
    });
    addMeasures(capture, profpipe);
    if (ticks.table) ticksByTable.set(ticks.table, ticks);
    if (!waits) return ticks.forEach((sample) => capture.sample(sample));
    capture.counter(ESTIMATED_WAIT, profpipe?.estimatedWait ?? 0);
    const take = amongWaits(waits, out, (sample) => capture.sample(sample));
    ticks.forEach(take);
    return take();
  }

  // Without the time of each tick, all that is known is how many each node got.
  const counts =
    isWhole && samples.length > 0
      ? tally(samples, samples.length).hits
      : nodes.map(({ id, hitCount = 0 }) => [id, hitCount]);
  const shares = counts.filter(([, count]) => count > 0).map(([id, count]) => sites(id, count));
  const hits = markCutSites(shares, out).flat();
  const total = hits.reduce((sum, [, count]) => sum + count, 0);
  const tick = Math.round((duration * NANOSECONDS_PER_MICROSECOND) / total);
  const capture = out.begin({
    metrics: hasEnd ? [metrics.time, metrics.samples] : [metrics.samples],
    ...recorded,
  });
  addMeasures(capture, profpipe);
  for (const [site, count] of hits) {
    capture.sample({ ...site, values: hasEnd ? [count * tick, count] : [count] });
  }
}
