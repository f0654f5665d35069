import {
  type CallTree,
  type Metric,
  ProfpipeError,
  type Stacks,
  type WeightedStack,
} from "@profpipe/core";
import { limitWidth } from "./fit.js";

/** One sampled profile. Its weights are above zero, since speedscope refuses negative ones. */
export interface Profile {
  readonly name: string;
  readonly metric: Metric;
  /** True when the weights stand for values below zero. */
  readonly negative: boolean;
  readonly ordered: boolean;
  readonly thread?: string | number;
  readonly nodes: number[];
  readonly weights: number[];
}

const NO_TIMELINE = "(left to right is not time)";

/** The profiles of a file: at least one, and the one to show first. */
export function profilesOf(report: Stacks, tree: CallTree, maxSiblings: number): Profile[] {
  const { entries, metrics } = report;
  const shown = metrics.findIndex(({ name }) => name === report.metric);
  limitWidth(tree, maxSiblings, (entry) => Math.abs(weightOf(entries[entry], shown)));

  if (report.ordered && !report.diff && entries.every((entry) => weightOf(entry, shown) >= 0)) {
    const threads = timelines(report, shown, tree.ends);
    if (threads.length > 0) return threads;
  }

  // Each node is followed by its descendants, so that equal callers are drawn as one box.
  const isEnd = tree.selfWeights(() => 1);
  const order: number[] = [];
  tree.walk((node) => isEnd[node] > 0 && order.push(node));
  function bySign(index: number, above: string, below: string): Profile[] {
    const sums = tree.selfWeights((entry) => weightOf(entries[entry], index));
    const profiles = [above, below].map((name, side): Profile => {
      const facts = { metric: metrics[index], negative: side === 1, ordered: false };
      return { name, ...facts, nodes: [], weights: [] };
    });
    for (const node of order) append(profiles[Number(sums[node] < 0)], node, Math.abs(sums[node]));
    return profiles;
  }

  if (report.diff) return bySign(shown, "grew", "shrank");
  return [...new Set([shown, ...metrics.keys()])].flatMap((index) => {
    const { name } = metrics[index];
    const profiles = bySign(index, `${name} ${NO_TIMELINE}`, `${name} below zero ${NO_TIMELINE}`);
    return profiles.filter(({ negative, weights }) => !negative || weights.length > 0);
  });
}

function timelines({ entries, metrics }: Stacks, shown: number, nodes: Int32Array): Profile[] {
  const metric = metrics[shown];
  const threads = new Map<Profile["thread"], Profile>();
  const hasProcesses = entries.some(({ labels }) => labels.process !== entries[0].labels.process);
  entries.forEach((entry, i) => {
    const { process, thread: own } = entry.labels;
    const thread = hasProcesses ? [process, own].join(": ") : own;
    let profile = threads.get(thread);
    if (!profile) {
      const name = nameOfThread(thread) ?? metric.name;
      profile = { name, metric, negative: false, ordered: true, thread, nodes: [], weights: [] };
      threads.set(thread, profile);
    }
    append(profile, nodes[i], weightOf(entry, shown));
  });
  return [...threads.values()].filter(({ weights }) => weights.length > 0);
}

function nameOfThread(thread: Profile["thread"]): string | undefined {
  if (thread === undefined) return undefined;
  return /^\d*$/.test(String(thread)) ? `thread ${thread}` : String(thread);
}

function append({ nodes, weights }: Profile, node: number, weight: number): void {
  if (weight === 0) return;
  if (nodes.at(-1) === node) {
    weights[weights.length - 1] += weight;
  } else {
    nodes.push(node);
    weights.push(weight);
  }
}

/** In a diff, the change. */
function weightOf({ values, before }: WeightedStack, metric: number): number {
  const weight = values[metric] - (before?.[metric] ?? 0);
  if (Number.isFinite(weight)) return weight;
  throw new ProfpipeError("unwritable", `a stack has the weight ${weight}`);
}
