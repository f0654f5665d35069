// The commands that a summary ends with.
import {
  type MadeWith,
  type Place,
  type Report,
  type ReportContext,
  type Table,
} from "@profpipe/core";
import {
  dashed,
  escapeRegExp,
  PEAK,
  quoted,
  redactSource,
  waitMetrics,
} from "@profpipe/core/internal";
import type { Concluded } from "./summary-conclusion.js";

/** A report's name, and the words after the inputs. */
type Step = readonly string[];

export const BY_PACKAGE = "By package";

const MOST_FILES = 3;

export function withNextCommands<R extends Report>(
  report: R,
  { madeWith, filters }: ReportContext,
): R {
  const inputs = madeWith.inputs
    .flatMap(pathsOf)
    .map((path) => quoted(/^-./.test(path) ? `./${path}` : redactSource(path)));
  if (inputs.length === 0 || report.origins.length === 0) return report;
  const flags = flagsOf(madeWith.flags);
  const next = stepsAfter(report, filters.length > 0).map(([name, ...words]) =>
    ["profpipe", name, ...inputs, ...words.map(quoted), ...flags].join(" "),
  );
  return { ...report, next };
}

function stepsAfter(report: Report & Concluded & { metric?: string }, isFiltered: boolean): Step[] {
  const [{ hasStacks, defaultMetric }] = report.origins;
  if (report.kind !== "table") return [hasStacks ? ["tree"] : ["ledger", "--calls"]];
  const holder = report.related?.flatMap(rowsOf).find(({ id }) => id !== undefined);
  if (holder && !isFiltered)
    return [
      ["why", String(holder.id)],
      ["retained", "--by", "class"],
    ];

  const [worst] = report.findings ?? [];
  if (report.findings?.length) {
    const { name } = worst.cause === "blocked event loop" ? waitMetrics.blocked : waitMetrics.wait;
    return [
      ["source", "-m", name, "--own"],
      ["tree", "-m", name, "--own", "--by", "line"],
    ];
  }
  const metric = report.metric === defaultMetric ? [] : ["-m", String(report.metric)];
  const leader = rowsOf(report).find(
    ({ name, file }) => name !== "" && (file || !name.startsWith("(")),
  );
  const hasPeak =
    report.origins[0].pairedFrees && report.patterns?.some(({ kind }) => kind === PEAK);
  if (hasPeak)
    return [
      ["top", "--at", "peak", "--own", "--by", "line"],
      ["ledger", "--own"],
    ];
  if (!hasStacks || !leader) return [["tree", ...metric]];
  const pattern = `^${escapeRegExp(leader.name)}$`;
  const hasLines = rowsOf(report).some(({ file, line = 0 }) => file && line > 0);
  const packages = report.related?.find(({ name }) => name === BY_PACKAGE);
  const costly = packages && rowsOf(packages).find(({ name }) => !name.startsWith("("));
  return [
    [hasLines ? "source" : "tree", ...metric],
    costly
      ? ["tree", "--where", `package=${costly.name}`, ...metric]
      : ["callers", pattern, ...metric],
  ];
}

function rowsOf(report: Report): readonly (Place & { readonly id?: string })[] {
  return report.kind === "table" ? (report as Table<Place>).rows : [];
}

/** Many files of one group are those of a folder. */
function pathsOf(group: readonly string[]): readonly string[] {
  const folders = new Set(group.map((path) => path.replace(/[/\\]?[^/\\]*$/, "")));
  return group.length > MOST_FILES && folders.size === 1 ? [[...folders][0] || "."] : group;
}

function flagsOf(flags: MadeWith["flags"]): string[] {
  return Object.entries(flags).flatMap(([name, value]) => {
    if (typeof value === "boolean") return `--${value ? "" : "no-"}${dashed(name)}`;
    return [value ?? []].flat().map((each) => `--${dashed(name)}=${quoted(String(each))}`);
  });
}
