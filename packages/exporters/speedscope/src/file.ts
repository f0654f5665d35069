import {
  CallTree,
  caveatsOf,
  formatName,
  type Frame,
  type Func,
  groupingOf,
  marksOf,
  type Stacks,
} from "@profpipe/core";
import { restsOf } from "@profpipe/core/internal";
import { limitDepth, usedNodes } from "./fit.js";
import { type Profile, profilesOf } from "./profiles.js";

const SCHEMA = "https://www.speedscope.app/file-format-schema.json";

/** The JSON of a file, in pieces. */
export function* fileText(
  report: Stacks,
  maxFrames: number,
  maxSiblings: number,
): Iterable<string> {
  // Frames of one function are one, or speedscope's sandwich view would split it by line.
  const tree = new CallTree(report.entries, groupingOf("function"));
  limitDepth(tree, maxFrames);
  const profiles = profilesOf(report, tree, maxSiblings);
  const { funcs, pathOf } = numberFrames(tree);
  const activeProfileIndex = Math.max(
    0,
    profiles.findIndex(
      ({ metric, weights }) => metric.name === report.metric && weights.length > 0,
    ),
  );
  const hasUnplaced = restsOf(report, "unplaced").length > 0;
  yield opening({
    $schema: SCHEMA,
    exporter: "profpipe",
    name: titleOf(report),
    activeProfileIndex,
    // The format has no labels, and without `unplaced` a cut stack would pass for a whole one.
    profpipe: { version: 1, ...marksOf(report), ...(hasUnplaced && { incomplete: true }) },
  });
  yield '\n"shared":{"frames":';
  yield* list(funcs, (func) => `\n${JSON.stringify(frameOf(func))}`);
  yield '},\n"profiles":[';
  for (const [index, profile] of profiles.entries()) {
    yield index > 0 ? ",\n" : "\n";
    yield* profileText(profile, pathOf);
  }
  yield "]}\n";
}

/** The file's frames, and a node's path as their indices, outermost first. */
function numberFrames(tree: CallTree): { funcs: Func[]; pathOf: (node: number) => string } {
  const { parents, rows } = tree;
  const funcs: Func[] = [];
  const indices = new Array<string | undefined>(tree.rowCount).fill(undefined);
  usedNodes(tree).forEach((isUsed, node) => {
    if (!isUsed) return;
    indices[rows[node]] ??= String(funcs.push((tree.frameOfRow(rows[node]) as Frame).func) - 1);
  });
  function pathOf(end: number): string {
    const path: (string | undefined)[] = [];
    for (let node = end; node > 0; node = parents[node]) path.push(indices[rows[node]]);
    return path.reverse().join();
  }
  return { funcs, pathOf };
}

function* profileText(profile: Profile, pathOf: (node: number) => string): Iterable<string> {
  const { name, metric, negative, ordered, thread, nodes, weights } = profile;
  yield opening({
    type: "sampled",
    name,
    unit: metric.unit === "bytes" || metric.unit === "nanoseconds" ? metric.unit : "none",
    startValue: 0,
    endValue: weights.reduce((sum, weight) => sum + weight, 0),
    // What the format cannot say. speedscope ignores it, and the importer reads it.
    profpipe: { version: 1, metric: metric.name, unit: metric.unit, negative, ordered, thread },
  });
  // Weights first, so that a file that is cut has one for each sample that is left.
  yield '\n"weights":';
  yield* list(weights, String);
  yield ',\n"samples":';
  yield* list(nodes, (node) => `\n[${pathOf(node)}]`);
  yield "}";
}

function titleOf(report: Stacks): string {
  const sources = [...new Set(report.origins.map(({ source }) => source))];
  const inputs = sources.length > 2 ? `${sources.length} captures` : sources.join(", ");
  const title = report.name ?? (inputs || "profile");
  const caveats = caveatsOf(report);
  return caveats.length > 0 ? `${title} (${caveats.join(" ")})` : title;
}

function frameOf(func: Func): object {
  const { file, line, column } = func;
  return {
    name: formatName(func),
    ...(file !== "" && { file }),
    ...(line > 0 && { line }),
    ...(column > 0 && { col: column }),
    ...(func.name === "" && { anonymous: true }),
  };
}

/** The start of an object that has further members to come. */
function opening(members: object): string {
  return `${JSON.stringify(members).slice(0, -1)},`;
}

function* list<T>(items: readonly T[], text: (item: T) => string): Iterable<string> {
  yield "[";
  for (let i = 0; i < items.length; i++) yield (i > 0 ? "," : "") + text(items[i]);
  yield "]";
}
