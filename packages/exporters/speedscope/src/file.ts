import { caveatsOf, formatName, type Func, type Stacks } from "@profpipe/core";
import { CallTree } from "./call-tree.js";
import { type Profile, profilesOf } from "./profiles.js";
import type { SpeedscopeOptions } from "./speedscope.js";

const SCHEMA = "https://www.speedscope.app/file-format-schema.json";

/** The JSON of a file, in pieces. */
export function* fileText(report: Stacks, limits: Required<SpeedscopeOptions>): Iterable<string> {
  const tree = new CallTree(limits.maxFrames);
  const profiles = profilesOf(report, tree, limits.maxSiblings);
  const activeProfileIndex = Math.max(
    0,
    profiles.findIndex(
      ({ metric, weights }) => metric.name === report.metric && weights.length > 0,
    ),
  );
  yield opening({
    $schema: SCHEMA,
    exporter: "profpipe",
    name: titleOf(report),
    activeProfileIndex,
  });
  yield '\n"shared":{"frames":';
  yield* list(tree.funcs, (func) => `\n${JSON.stringify(frameOf(func))}`);
  yield '},\n"profiles":[';
  for (const [index, profile] of profiles.entries()) {
    yield index > 0 ? ",\n" : "\n";
    yield* profileText(profile, tree);
  }
  yield "]}\n";
}

function* profileText(profile: Profile, tree: CallTree): Iterable<string> {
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
  yield* list(nodes, (node) => `\n[${tree.pathOf(node).join()}]`);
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
