import {
  bySection,
  type CaptureSource,
  collectStacks,
  groupingOf,
  type ProfileEvent,
  ProfpipeError,
  pruneReport,
  type Reducer,
  type Report,
  type Sections,
  type Stacks,
  type Warning,
} from "@profpipe/core";
import {
  type Diff,
  diffStacks,
  type DiffTable,
  diffTable,
  type DiffTableOptions,
  diffTree,
} from "@profpipe/reducer-diff";
import { lastValueFrom, type Observable } from "rxjs";
import type { CommandDefinition } from "../command.js";
import type { Flags } from "../flags/flags.js";
import { parseCount } from "../flags/parse.js";
import { addFilterFlags, addInputFlags, addOutputFlags, addViewFlags } from "../flags/shared.js";
import { parseThreshold, type Threshold, type Weight } from "../flags/threshold.js";
import { byFirst } from "../pipeline/by-first.js";
import { emit, exporterOf, isForPeople, limitOf } from "../pipeline/emit.js";
import { filters } from "../pipeline/filters.js";
import { IdleMeter } from "../pipeline/idle-meter.js";
import { open } from "../pipeline/open.js";
import { sharedWarnings } from "../pipeline/shared-warnings.js";
import type { Session } from "../session.js";

export interface DiffFlags extends Flags {
  readonly tree?: boolean;
  readonly inverted?: boolean;
  readonly maxDepth?: number;
  readonly min?: Threshold;
  readonly normalize?: boolean;
}

type View = "table" | "tree" | "stacks";

const USUAL_ROWS = 25;
const USUAL_CHILDREN = 10;

export const command: CommandDefinition<DiffFlags> = {
  arguments: "<before> <after>",
  description:
    "What changed between two runs, largest change in self weight first. Functions are matched by " +
    "name and file, so moving one changes nothing. Heaps are matched by path and class.",
  examples: [
    ["diff before.out after.out", "the functions that got slower or faster"],
    ["diff before.json after.json --own", "the same, charged to your own code"],
    ["diff before.dump after.dump --by type", "the types that are allocated more or less"],
    ["diff short.out long.out --normalize --tree", "runs of different length, as a tree"],
    ["diff before.out after.out -o diff.html", "a flame graph coloured by growth"],
  ],
  addFlags(command, plugins) {
    addViewFlags(command, {
      by: "what makes a row: function, line, frame, file, type, class or a label; several with commas",
      sort: ["delta", "ratio", "before", "after", "total", "name", "location"],
      limit: `show this many rows (text: ${USUAL_ROWS}) or children of each node (${USUAL_CHILDREN})`,
    });
    command
      .option("--normalize", "scale the first run to the second one's total")
      .option(
        "--min <amount>",
        "hide changes below this, such as 64KiB or 2% of the larger total",
        parseThreshold,
      )
      .option("--tree", "show a call tree instead of a table")
      .option("--inverted", "a tree from the innermost frames, with their callers below")
      .option("--max-depth <n>", "a tree of this many levels of frames", parseCount);
    addFilterFlags(command);
    addOutputFlags(command, plugins, ["table", "tree", "sections", "stacks"]);
    addInputFlags(command, plugins);
  },
  async run(session, [first, second]) {
    const { by, metric, normalize } = session.flags;
    const view = viewOf(session);
    const { onBefore, onAfter } = sharedWarnings(session);
    const idle = [new IdleMeter(session), new IdleMeter(session)];
    const runs = [
      collect(session, first, view, idle[0], onBefore),
      collect(session, second, view, idle[1], onAfter),
    ];
    const before = await lastValueFrom(runs[0]);
    const after = await lastValueFrom(runs[1]);

    const pairs = pairSections(before, after);
    if (pairs.length > 1 && view === "stacks") {
      throw new ProfpipeError("incompatible", "the sections must not be added together", {
        hint: `Pick one (--section NAME) from: ${pairs.map(({ name }) => name).join(", ")}.`,
      });
    }
    const sections = pairs.map(({ name, old, now }) => ({
      ...reportOf(session, diffStacks(old, now, { by, metric, normalize }), view),
      ...(name !== undefined && { name }),
    }));
    const origins = [...before.origins, ...after.origins];
    const captures = [before, after].flatMap((run) => run.captures ?? []);
    const report: Report =
      sections.length === 1 ? sections[0] : { kind: "sections", sections, origins, captures };
    await emit(session, IdleMeter.note(report, ...idle));
  },
};

function viewOf(session: Session<DiffFlags>): View {
  const { tree, inverted, maxDepth } = session.flags;
  const { accepts } = exporterOf(session);
  if (accepts.includes("stacks")) return "stacks";
  return tree || inverted || maxDepth !== undefined ? "tree" : "table";
}

function collect(
  session: Session<DiffFlags>,
  file: string,
  view: View,
  idle: IdleMeter,
  onWarning: (warning: Warning) => void,
): Observable<Sections<Stacks>> {
  const { by, metric, ownership = true } = session.flags;
  const { frames, labels } = groupingOf(by);
  const showsStacks = (first: ProfileEvent | undefined): boolean => {
    if (by !== undefined) return frames !== undefined || view === "stacks";
    return view !== "table" || (ownership && first?.kind === "heap-object");
  };
  const stacksOf = (from: CaptureSource | undefined): Reducer<Stacks> =>
    collectStacks({ metric, from, labels: [...labels, "type"] });

  const events = open(session, [file]);
  return events.pipe(
    byFirst((first) => filters(session, { stacks: showsStacks(first), onWarning })),
    idle.watch(),
    bySection(stacksOf, { from: events }),
  );
}

/** By name and ordinal. A section that only one input has is compared with nothing. */
function pairSections(
  before: Sections<Stacks>,
  after: Sections<Stacks>,
): { name: string | undefined; old: Stacks; now: Stacks }[] {
  if (before.sections.length === 1 && after.sections.length === 1) {
    const [[old], [now]] = [before.sections, after.sections];
    return [{ name: old.name === now.name ? now.name : undefined, old, now }];
  }
  const [olds, nows] = [before, after].map(
    (run) => new Map(run.sections.map((each) => [each.name, each])),
  );
  const names = new Set([...nows.keys(), ...olds.keys()]);
  if (names.size === olds.size + nows.size) {
    const [first, second] = [before, after].map(({ captures }) => captures?.at(0)?.origin.source);
    throw new ProfpipeError("incompatible", `${first} and ${second} have no section in common`, {
      hint: "Pick one of each by its number (--section N).",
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

function reportOf(session: Session<DiffFlags>, diff: Diff, view: View): Report {
  if (view === "stacks") return diff;
  const { inverted, maxDepth, limit } = session.flags;
  const sort = session.flags.sort as DiffTableOptions["sort"];
  const min = session.flags.min?.(largerRun(diff));
  if (view === "tree") {
    return diffTree(diff, {
      sort,
      min,
      limit: limitOf(session, USUAL_CHILDREN),
      inverted,
      maxDepth,
    });
  }
  const table = diffTable(diff, { sort, min });
  const isUsual = isForPeople(session) && [sort, min, limit].every((each) => each === undefined);
  return pruneReport(isUsual ? withoutCallers(table) : table, {
    limit: limitOf(session, USUAL_ROWS),
  });
}

/** Every caller of a changed function has changed in total, which buries the news. */
function withoutCallers(table: DiffTable): DiffTable {
  const rows = table.rows.filter(({ delta, status }) => delta !== 0 || status);
  if (rows.length === 0 || rows.length === table.rows.length) return table;
  const note = "Rows whose self weight is unchanged are hidden; --min 0 shows them.";
  return { ...table, rows, notes: [...(table.notes ?? []), note] };
}

function largerRun({ metrics, metric, entries }: Diff): Weight {
  const column = metrics.findIndex(({ name }) => name === metric);
  const total = Math.max(
    entries.reduce((sum, { before }) => sum + before[column], 0),
    entries.reduce((sum, { values }) => sum + values[column], 0),
  );
  return { metric, unit: metrics[column]?.unit ?? "count", total };
}
