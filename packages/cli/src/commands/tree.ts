import {
  type CaptureSource,
  groupingOf,
  ProfpipeError,
  pruneReport,
  type Reducer,
  type Report,
  sortReport,
  type Tree,
} from "@profpipe/core";
import { foldedTree } from "@profpipe/reducer-recursion";
import { tree } from "@profpipe/reducer-tree";
import { map, pipe } from "rxjs";
import type { CommandDefinition } from "../command.js";
import { parseCount, parseNonNegative } from "../flags/parse.js";
import { addFilterFlags, addInputFlags, addOutputFlags, addViewFlags } from "../flags/shared.js";
import { parseThreshold, type Threshold, type Weight } from "../flags/threshold.js";
import { emit, isForPeople } from "../pipeline/emit.js";
import { filters } from "../pipeline/filters.js";
import { IdleMeter } from "../pipeline/idle-meter.js";
import { open } from "../pipeline/open.js";
import { perSection } from "../pipeline/sections.js";
import type { Session } from "../session.js";
import { addStyleFlag, type StyleFlags } from "../styles/flag.js";

export interface TreeFlags extends StyleFlags {
  readonly inverted?: boolean;
  readonly maxDepth?: number;
  readonly min?: Threshold;
  readonly noiseFloor?: number;
}

type WeighedTree = Tree & Weight;

/** What text leaves out unless the user says how to prune. */
const USUAL_MIN = "0.5%";

export const command: CommandDefinition<TreeFlags> = {
  arguments: "<file...>",
  description:
    "A call tree, outermost frames first. A heap is shown by who owns the memory. " +
    "With --recursion flat or flatc, a node's total counts every stack that passed through it, as in Julia.",
  examples: [
    ["tree profile.out --max-depth 6", "the top of the call tree"],
    ["tree track.dump --inverted --min 2%", "what allocates, and who calls it"],
    ["tree run.cpu.json --by thread --recursion flat", "a tree for each thread, recursion folded"],
    ["tree heap.json", "who owns the memory"],
    ["tree run.allocs.json --style julia", "as Julia's Profile.print prints it"],
  ],
  addFlags(command, plugins) {
    addViewFlags(command, {
      by: "what makes a node: function, line, frame or file; labels (thread, task, type) add levels at the top",
      sort: ["total", "self", "flat", "name", "location"],
      limit: "show this many children of each node",
    });
    command
      .option("--inverted", "start from the innermost frames, with their callers below")
      .option("--max-depth <n>", "show this many levels of frames", parseCount)
      .option(
        "--min <amount>",
        `hide subtrees below this, such as 64KiB or 2% (text: ${USUAL_MIN})`,
        parseThreshold,
      )
      .option("--noise-floor <f>", "hide a callee below f * sqrt(its caller)", parseNonNegative);
    addFilterFlags(command);
    addOutputFlags(command, plugins);
    addStyleFlag(command, ["julia"]);
    addInputFlags(command, plugins);
  },
  async run(session, files) {
    const { style } = session.flags;
    if (style) return (await import("../styles/run.js")).runStyle(session, style, files, "tree");
    const { by, recursion, inverted, sort } = session.flags;
    const foldsLater = (recursion === "flat" || recursion === "flatc") && !inverted;
    if (sort === "flat" && !foldsLater) {
      throw new ProfpipeError(
        "usage",
        "only a tree with --recursion flat or flatc has flat counts",
      );
    }
    const stacks = by === undefined || groupingOf(by).frames !== undefined;
    const events = open(session, files);
    const trees = perSection(events, (from) =>
      pipe(
        treeReducer(session.flags, foldsLater, from),
        map((report) => arrange(session, report)),
      ),
    );
    const idle = new IdleMeter(session);
    const noted = map((report: Report) => IdleMeter.note(report, idle));
    const filtered = events.pipe(filters(session, { stacks, foldsLater }));
    await emit(session, filtered.pipe(idle.watch(), trees, noted));
  },
};

function treeReducer(
  { by, metric, recursion, inverted, internal }: TreeFlags,
  isFolded: boolean,
  from: CaptureSource | undefined,
): Reducer<WeighedTree> {
  return isFolded
    ? foldedTree({ mode: recursion as "flat" | "flatc", internal, by, metric, from })
    : tree({ by, metric, inverted, from });
}

function arrange(session: Session<TreeFlags>, report: WeighedTree): Tree {
  const { sort, limit, maxDepth, noiseFloor, min } = session.flags;
  const sorted = sort ? sortReport(report, { by: sort, absolute: true }) : report;
  const isUsual =
    isForPeople(session) && [limit, noiseFloor, min].every((each) => each === undefined);
  const least = (isUsual ? parseThreshold(USUAL_MIN) : min)?.(report);
  const pruned = pruneReport(sorted, { limit, maxDepth, noiseFloor, min: least });
  if (!isUsual || !hasBranchBelow(report, least ?? 0)) return pruned;
  const note = `Branches below ${USUAL_MIN} are hidden; --min 0 shows them.`;
  return { ...pruned, notes: [...(pruned.notes ?? []), note] };
}

function hasBranchBelow({ root }: Tree, least: number): boolean {
  const pending = [...root.children];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (Math.abs((node as { total?: number }).total ?? least) < least) return true;
    for (const child of node.children) pending.push(child);
  }
  return false;
}
