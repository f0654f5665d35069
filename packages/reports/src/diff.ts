import {
  bySection,
  collectStacks,
  groupingOf,
  type ProfileEvent,
  ProfpipeError,
  pruneReport,
  type ReducerPlugin,
  type Report,
  type ReportContext,
  type Sections,
  type Stacks,
} from "@profpipe/core";
import { parseThreshold, type Threshold } from "@profpipe/core/internal";
import {
  type Diff,
  diffStacks,
  type DiffTable,
  diffTable,
  type DiffTableOptions,
  type DiffTree,
  diffTree,
} from "@profpipe/reducer-diff";
import { concat, map, type Observable, toArray } from "rxjs";
import { explainNone } from "./explain-none.js";
import { type Filters, isOfHeap } from "./filters/filters.js";
import { asksForIdle } from "./filters/where.js";
import { type IdleMeter, idleMeter, noteIdle, withNotes } from "./idle-meter.js";
import { count, flag, limitOf, threshold, type View, viewOptions } from "./options.js";
import { withQuery } from "./page.js";
import type { PerSection } from "./sections.js";

interface DiffQuery extends View, Filters {
  readonly tree?: boolean;
  readonly inverted?: boolean;
  readonly maxDepth?: number;
  readonly min?: string;
  readonly normalize?: boolean;
  readonly runs?: boolean;
  readonly includeIdle?: boolean;
  readonly unchanged?: boolean;
  readonly cutRows?: number;
}

type Run = Sections<Stacks>;
type Shape = "table" | "tree" | "stacks";

const USUAL_ROWS = 25;
const USUAL_CHILDREN = 10;
/** The largest of them may be real changes that more runs would show. */
const USUAL_NOISE_ROWS = 5;

export const diff: ReducerPlugin<DiffQuery, PerSection<DiffTable | DiffTree>, "diff"> = {
  apiVersion: 1,
  name: "diff",
  description: "what changed between two runs",
  details:
    "What changed between two runs, largest change in self weight first. Functions are matched by " +
    "name and file, so moving one changes nothing. Heaps are matched by path and class. " +
    "With --runs, each side is a folder of repeats, and real changes are told from noise.",
  examples: [
    ["diff before.out after.out", "the functions that got slower or faster"],
    ["diff --runs before/ after/", "which of those changes are real, from repeated runs"],
    ["diff before.json after.json --own", "the same, charged to your own code"],
    ["diff before.dump after.dump --by type", "the types that are allocated more or less"],
    ["diff short.out long.out --normalize --tree", "runs of different length, as a tree"],
    ["diff before.out after.out -o diff.html", "a flame graph coloured by growth"],
  ],
  arguments: "<before> <after>",
  options: {
    ...viewOptions({
      by: "what makes a row: function, line, frame, file, type, class or a label; several with commas",
      sort: ["delta", "ratio", "before", "after", "total", "name", "location"],
      limit: `show this many rows (text: ${USUAL_ROWS}) or children of each node (${USUAL_CHILDREN})`,
    }),
    runs: flag("take each file of a folder as one repeat, and give each change its noise"),
    includeIdle: flag("with --runs: count the time of idle and sleeping threads too"),
    normalize: flag("scale the first run to the second one's total"),
    min: threshold("hide changes below this, such as 64KiB or 2% of the larger total"),
    unchanged: flag("also show what did not change"),
    tree: flag("show a call tree instead of a table"),
    inverted: flag("a tree from the innermost frames, with their callers below"),
    maxDepth: count("a tree of this many levels of frames"),
    // For a page that had no room for every call.
    cutRows: { type: "number", description: "" },
  },
  kinds: ["table", "tree", "sections", "stacks"],
  needs: ({ runs }) => ({ labels: [], apart: runs, oneRun: !runs }),
  report(query, context) {
    const { groups, forPeople, spell } = context;
    if (groups.length !== 2) {
      throw new ProfpipeError("usage", `diff compares two runs, not ${groups.length}`, {
        hint:
          groups.length > 2
            ? `For repeats, put each side in a folder, and give ${spell("runs")}.`
            : undefined,
      });
    }
    const idle = groups.map(() => idleMeter(query.metric, forPeople && !query.runs));
    return concat(...idle.map((meter, side) => collect(query, context, side, meter))).pipe(
      toArray(),
      map(([before, after]) => compare(before, after, query, context)),
      noteIdle(spell, ...idle),
      explainNone(query, spell),
    );
  },
};

function shapeOf({ tree, inverted, maxDepth }: DiffQuery, { exporter }: ReportContext): Shape {
  if (exporter?.accepts.includes("stacks")) return "stacks";
  return tree || inverted || maxDepth !== undefined ? "tree" : "table";
}

function collect(
  query: DiffQuery,
  context: ReportContext,
  side: number,
  idle: IdleMeter,
): Observable<Run> {
  const { by, metric, ownership, runs } = query;
  const { frames, labels } = groupingOf(by);
  const shape = shapeOf(query, context);
  const stacks = (first: ProfileEvent | undefined): boolean => {
    if (by !== undefined) return frames !== undefined || shape === "stacks";
    return shape !== "table" || (ownership !== false && isOfHeap(first));
  };
  const events = context.events({ sources: context.groups[side], stacks, compared: true });
  const options = {
    metric,
    labels: [...labels, "type", "state"],
    runs,
    variance: true,
    accounts: true,
  };
  return events.pipe(
    idle.watch,
    bySection(() => collectStacks(options)),
  );
}

function compare(before: Run, after: Run, query: DiffQuery, context: ReportContext): Report {
  const { spell } = context;
  const pairs = pairSections(before, after);
  if (pairs.length > 1 && shapeOf(query, context) === "stacks") {
    throw new ProfpipeError("incompatible", "the sections must not be added together", {
      hint: `Pick one (${spell("section", "NAME")}) from: ${pairs.map(({ name }) => name).join(", ")}.`,
    });
  }
  const options = {
    ...query,
    includeIdle: query.includeIdle ?? (asksForIdle(query) || undefined),
    // A page filters, swaps and normalizes first, and only then can tell what to leave out.
    ...(context.exporter?.interactive && { asRecorded: true, normalize: false }),
    spell,
  };
  const sections = pairs.map(({ name, old, now }) => ({
    ...reportOf(diffStacks(old, now, options), query, context),
    ...(name !== undefined && { name }),
  }));
  const origins = [...before.origins, ...after.origins];
  const captures = [before, after].flatMap((run) => run.captures ?? []);
  const report: Report =
    sections.length === 1 ? sections[0] : { kind: "sections", sections, origins, captures };
  const isAdded = !query.runs && context.groups.some(({ length }) => length > 1);
  const note = `The files of each side are added up. If they are repeats, give ${spell("runs")}.`;
  return isAdded ? withNotes(report, note) : report;
}

/** By name and ordinal. A section that only one input has is compared with nothing. */
function pairSections(before: Run, after: Run): { name?: string; old: Stacks; now: Stacks }[] {
  if (before.sections.length === 1 && after.sections.length === 1) {
    const [[old], [now]] = [before.sections, after.sections];
    return [{ name: old.name === now.name ? now.name : undefined, old, now }];
  }
  const olds = new Map(before.sections.map((each) => [each.name, each]));
  const nows = new Map(after.sections.map((each) => [each.name, each]));
  const names = new Set([...nows.keys(), ...olds.keys()]);
  if (names.size === olds.size + nows.size) {
    const [first, second] = [before, after].map(({ captures }) => captures?.at(0)?.origin.source);
    throw new ProfpipeError("incompatible", `${first} and ${second} have no section in common`, {
      hint: (spell) => `Pick one of each by its number (${spell("section", "N")}).`,
    });
  }
  return [...names].map((name) => ({
    name,
    old: olds.get(name) ?? NOTHING,
    now: nows.get(name) ?? NOTHING,
  }));
}

const NOTHING: Stacks = {
  kind: "stacks",
  metrics: [],
  metric: "",
  entries: [],
  ordered: false,
  origins: [],
};

function reportOf(diff: Diff, query: DiffQuery, context: ReportContext): Report {
  const shape = shapeOf(query, context);
  if (shape === "stacks")
    return context.exporter?.interactive ? withQuery(diff, query, context) : diff;
  const { inverted, maxDepth, runs, unchanged } = query;
  const sort = query.sort as DiffTableOptions["sort"];
  const min = query.min === undefined ? undefined : parseThreshold(query.min)(largerRun(diff));
  const limit = limitOf(query, context, shape === "tree" ? USUAL_CHILDREN : USUAL_ROWS);
  if (shape === "tree") {
    return diffTree(diff, { sort, min, limit, inverted, maxDepth, unchanged, lazy: context.lazy });
  }
  const table = diffTable(diff, { sort, min, unchanged });
  const isUsual = context.forPeople && !unchanged && (sort ?? min ?? query.limit) === undefined;
  if (!isUsual) return pruneReport(table, { limit });
  const real = runs ? table.rows.filter(({ significant }) => significant).length : Infinity;
  return pruneReport(withoutCallers(table, context), {
    limit: Math.min(limit, real + USUAL_NOISE_ROWS),
  });
}

/** Every caller of a changed function has changed in total, which buries the news. */
function withoutCallers(table: DiffTable, { spell }: ReportContext): DiffTable {
  const rows = table.rows.filter(({ delta, status }) => delta !== 0 || status);
  if (rows.length === 0 || rows.length === table.rows.length) return table;
  const note = `Rows whose self weight is unchanged are hidden; ${spell("min", 0)} shows them.`;
  return withNotes({ ...table, rows }, note);
}

function largerRun({ metrics, metric, entries }: Diff): Parameters<Threshold>[0] {
  const column = metrics.findIndex(({ name }) => name === metric);
  const total = Math.max(
    entries.reduce((sum, { before }) => sum + before[column], 0),
    entries.reduce((sum, { values }) => sum + values[column], 0),
  );
  return { metric, unit: metrics[column]?.unit ?? "count", total };
}
