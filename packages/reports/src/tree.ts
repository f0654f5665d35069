import {
  groupingOf,
  perSection,
  ProfpipeError,
  type Reducer,
  type ReducerPlugin,
  type Tree,
} from "@profpipe/core";
import { parseNonNegative, parseThreshold } from "@profpipe/core/internal";
import { type FoldedTree, foldedTree } from "@profpipe/reducer-recursion";
import { type CallTree, tree as callTree, type TreeOptions } from "@profpipe/reducer-tree";
import { map, pipe } from "rxjs";
import { idleMeter, noteIdle, withNotes } from "./idle-meter.js";
import { count, flag, threshold, namedSums, viewOptions } from "./options.js";
import type { PerSection } from "./sections.js";
import { type Styled, withStyles } from "./styles/styles.js";
import { foldModeOf, type TreeQuery, UNFOLDED } from "./tree-query.js";

/** What text leaves out unless the user says how to prune. */
const USUAL_MIN = "0.5%";

export const tree: ReducerPlugin<
  TreeQuery & Styled,
  PerSection<CallTree | FoldedTree>,
  "tree"
> = withStyles(["julia"], {
  apiVersion: 1,
  name: "tree",
  description: "a call tree or, for a heap, who owns the memory",
  details:
    "A call tree, outermost frames first. A heap is shown by who owns the memory. " +
    "With --recursion flat or flatc, a node's total counts every stack that passed through it, as in Julia.",
  examples: [
    ["tree profile.out --max-depth 6", "the top of the call tree"],
    ["tree track.dump --inverted --min 2%", "what allocates, and who calls it"],
    ["tree run.cpu.json --by thread --recursion flat", "a tree for each thread, recursion folded"],
    ["tree heap.json", "who owns the memory"],
    ["tree run.allocs.json --style julia", "as Julia's Profile.print prints it"],
  ],
  options: {
    ...viewOptions({
      by: "what makes a node: function, line, frame or file; labels (thread, task, type) add levels at the top",
      sort: ["total", "self", "flat", "name", "location"],
      limit: "show this many children of each node",
    }),
    inverted: flag("start from the innermost frames, with their callers below"),
    maxDepth: count("show this many levels of frames"),
    min: threshold(`hide subtrees below this, such as 64KiB or 2% (text: ${USUAL_MIN})`),
    noiseFloor: {
      type: "number",
      argument: "<f>",
      description: "hide a callee below f * sqrt(its caller)",
      parse: parseNonNegative,
    },
  },
  needs: namedSums,
  report(query, { events, forPeople, lazy, spell }) {
    const { by, metric, limit, maxDepth, noiseFloor, min, inverted, internal } = query;
    const mode = foldModeOf(query);
    if (query.sort === "flat" && !mode) {
      throw new ProfpipeError(
        "usage",
        `only a tree with ${spell("recursion", "flat")} or flatc has flat counts`,
      );
    }
    const isUsual = forPeople && [limit, noiseFloor, min].every((each) => each === undefined);
    const threshold = parseThreshold(isUsual ? USUAL_MIN : (min ?? 0));
    const sort = query.sort as TreeOptions["sort"];
    const options = {
      by,
      metric,
      sort,
      limit,
      maxDepth,
      noiseFloor,
      threshold,
      reconcile: true,
      optionalLabels: true,
    };
    const reducer: Reducer<Tree> = mode
      ? foldedTree({ ...options, mode, internal })
      : callTree({ ...options, inverted, lazy });
    const explain = map((report: Tree) =>
      isUsual && hidesSmall(report, maxDepth)
        ? withNotes(
            report,
            `Branches below ${USUAL_MIN} are hidden; ${spell("min", 0)} shows them.`,
          )
        : report,
    );

    const stacks = by === undefined || groupingOf(by).frames !== undefined;
    const trees = perSection(() => pipe(reducer, explain));
    const idle = idleMeter(metric, forPeople);
    return events({ stacks, overrides: mode && UNFOLDED }).pipe(
      idle.watch,
      trees,
      noteIdle(spell, idle),
    );
  },
});

/** True when a branch was left out for its size, and not for its depth. */
function hidesSmall({ root }: Tree, maxDepth = Infinity): boolean {
  const pending = [{ node: root, depth: 0 }];
  for (const { node, depth } of pending) {
    if (node.omitted && depth < maxDepth) return true;
    for (const child of node.children)
      pending.push({ node: child, depth: depth + Number(!child.group) });
  }
  return false;
}
