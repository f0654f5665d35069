import {
  type Exporter,
  NONE,
  type Options,
  printable,
  ProfpipeError,
  type Report,
  type Sections,
  sortReport,
  type Table,
  type Tree,
} from "@profpipe/core";
import { createLayout, misfit, originsOf } from "../layout.js";
import { flatLines } from "./flat.js";
import type { Counted } from "./frame.js";
import { totalLines, type Weights } from "./totals.js";
import { type CountedNode, TREE_HEADING, treeLines, type TreeView } from "./tree.js";

/** The keywords of `Profile.print` that shape the view, with Julia's meanings. */
export interface JuliaLayoutOptions {
  /** The columns to fit; 1000 by default, as when Julia prints to a file. */
  readonly width?: number;
  /** Always ascending; `filefuncline` by default. */
  readonly sortedBy?: "filefuncline" | "count" | "overhead" | "flat_count";
  /** Hides rows and subtrees whose Count is below this. */
  readonly minCount?: number;
  /** The deepest level of a tree to show, counted from 0. */
  readonly maxDepth?: number;
  /** Hides a callee below `floor(noiseFloor * sqrt(caller))`. */
  readonly noiseFloor?: number;
}

type Profile = (Table<Counted> | Tree<CountedNode>) & Weights;

interface View extends TreeView {
  readonly sortKey: string;
}

const FILE_WIDTH = 1000;

const SORT_KEYS = new Map([
  ["filefuncline", "location"],
  ["count", "total"],
  ["overhead", "self"],
  ["flat_count", "flat"],
]);

/**
 * The layouts of Julia's `Profile.print` and `Profile.Allocs.print`. It takes an unpruned table or
 * tree by `frame`, or named sections of them for `groupby`. Utilization is read from a related
 * table by `state`.
 *
 * @example
 * ```ts
 * const report = allocations.pipe(hideInternal(), tree({ by: "frame" }));
 * await write(report, juliaLayout({ minCount: 1000 }), process.stdout);
 * ```
 */
export function juliaLayout(options: JuliaLayoutOptions = {}): Exporter<Table | Tree | Sections> {
  const { width, sortedBy = "filefuncline" } = options;
  const { minCount = -Infinity, maxDepth = Infinity, noiseFloor = 0 } = options;
  const sortKey = SORT_KEYS.get(sortedBy);
  if (sortKey === undefined) {
    throw new ProfpipeError("usage", `the julia layout cannot sort by "${sortedBy}"`, {
      hint: `Choose from: ${[...SORT_KEYS.keys()].join(", ")}.`,
    });
  }
  const view = { sortKey, minCount, maxDepth, noiseFloor };
  return createLayout(
    {
      name: "julia",
      description: "A flat table or a tree, as Julia's Profile.print prints them",
      accepts: ["table", "tree", "sections"],
      options: { width: { type: "number", description: "the columns to fit", value: width } },
    },
    (report, given) => linesOf(report, { ...view, width: widthOf(given) }),
  );
}

function widthOf(options: Options): number {
  const width = Math.floor(options.number("width") ?? 0);
  return width > 0 ? width : FILE_WIDTH;
}

function* linesOf(report: Report, view: View): Iterable<string> {
  const first = report.kind === "sections" ? groupsOf(report).at(0)?.profile : profileOf(report);
  if (first?.kind === "tree") yield* TREE_HEADING;
  if (report.kind === "sections") {
    for (const { above, title, profile } of groupsOf(report)) {
      yield* above;
      yield `${title} ${totalLines(profile, true).join()}`;
      yield* bodyLines(profile, view);
      yield "";
    }
  } else if (first && !isEmpty(first)) {
    yield* bodyLines(first, view);
    yield* totalLines(first, false);
  }
}

interface Group {
  /** An outer group that has several inner ones is named on a line of its own. */
  readonly above: readonly string[];
  readonly title: string;
  readonly profile: Profile;
}

function groupsOf({ sections }: Sections): Group[] {
  return sections.flatMap((outer): Group[] => {
    const name = printable(outer.name ?? "");
    if (outer.kind !== "sections") return [{ above: [], title: name, profile: profileOf(outer) }];
    const isShared = outer.sections.length > 1;
    return outer.sections.map((inner, i) => ({
      above: isShared && i === 0 ? [name] : [],
      title: `${isShared ? "" : name} ${printable(inner.name ?? "")}`,
      profile: profileOf(inner),
    }));
  });
}

function profileOf(report: Report): Profile {
  const isProfile = (report.kind === "table" || report.kind === "tree") && "total" in report;
  if (isProfile && originsOf(report).every(({ hasStacks }) => hasStacks)) return report as Profile;
  throw misfit("julia", "call stacks", report);
}

/** Julia counts a stack with no frame left in its totals, but gives it no row. */
function framesIn({ rows }: Table<Counted>): Counted[] {
  return rows.filter(({ name, file }) => name !== NONE || file);
}

function isEmpty(profile: Profile): boolean {
  return (profile.kind === "tree" ? profile.root.children : framesIn(profile)).length === 0;
}

function bodyLines(profile: Profile, view: View): Iterable<string> {
  if (isEmpty(profile)) return [];
  // Without folding there is no flat count: it is the Count.
  const by = view.sortKey === "flat" ? ["flat", "total"] : view.sortKey;
  const sorted = sortReport(profile, { by, order: "ascending" });
  if (sorted.kind === "tree") return treeLines(sorted.root, view);
  return flatLines(framesIn(sorted), view.width, view.minCount);
}
