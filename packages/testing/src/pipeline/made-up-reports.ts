import {
  collectStacks,
  type Field,
  type Report,
  type Stacks,
  type Table,
  type Tree,
} from "@profpipe/core";
import { lastValueFrom } from "rxjs";
import {
  DEEP,
  DEEP_PATHS,
  eventsOf,
  type Names,
  ODD_NAMES,
  type Path,
  PATHS,
  PLAIN_NAMES,
} from "./inputs.js";

/** A report to export, and the check that it belongs to. */
export interface Case {
  readonly check: "output" | "empty" | "names" | "depth" | "signs";
  readonly what: string;
  readonly report: Report;
}

const COLUMNS: readonly Field[] = [
  { key: "self", title: "self", unit: "bytes", shareOf: 63 },
  { key: "total", title: "total", unit: "bytes", shareOf: 63 },
  { key: "name", title: "name" },
];

interface Node {
  readonly name: string;
  readonly self: number;
  readonly total: number;
  readonly children: readonly Node[];
}

/** Ordinary and awkward reports of one kind. */
export async function casesOf(kind: Report["kind"]): Promise<Case[]> {
  const make = { stacks, table, tree, sections }[kind];
  const cases: Case[] = [
    { check: "output", what: `a small ${kind} report`, report: await make(PATHS, PLAIN_NAMES) },
    { check: "empty", what: `an empty ${kind} report`, report: await make([], PLAIN_NAMES) },
    {
      check: "names",
      what: `a ${kind} report with names such as __proto__`,
      report: await make(PATHS, ODD_NAMES),
    },
  ];
  if (kind === "stacks" || kind === "tree") {
    const report = await make(DEEP_PATHS, PLAIN_NAMES);
    cases.push({ check: "depth", what: `a ${kind} report ${DEEP} frames deep`, report });
  }
  if (kind === "stacks") {
    const negative = await stacks(
      PATHS.map(([path, weight]) => [path, 5 - weight]),
      PLAIN_NAMES,
    );
    const plain = await stacks(PATHS, PLAIN_NAMES);
    const entries = plain.entries.map((entry) => ({ ...entry, before: [8e6, 8] }));
    cases.push(
      { check: "signs", what: "stacks with negative values", report: negative },
      { check: "signs", what: "a diff", report: { ...plain, entries, diff: true } },
    );
  }
  return cases;
}

function stacks(paths: readonly Path[], names: Names): Promise<Stacks> {
  return lastValueFrom(eventsOf("sample", paths, names).pipe(collectStacks()));
}

async function table(paths: readonly Path[], names: Names): Promise<Table> {
  const { origins } = await stacks(paths, names);
  const rows = paths.map(([, self], i) => ({
    name: names[i % 5],
    file: names[0],
    line: i,
    self,
    total: self,
  }));
  return { kind: "table", origins, columns: COLUMNS, rows };
}

async function tree(paths: readonly Path[], names: Names): Promise<Tree<Node>> {
  const { origins } = await stacks(paths, names);
  const children = paths.flatMap(([path, total]) =>
    path.reduceRight<Node[]>(
      (below, name) => [
        { name: names[name], self: below.length > 0 ? 0 : total, total, children: below },
      ],
      [],
    ),
  );
  const total = children.reduce((sum, child) => sum + child.total, 0);
  const root = { name: "all", self: 0, total, children };
  return { kind: "tree", origins, columns: COLUMNS, root };
}

async function sections(paths: readonly Path[], names: Names): Promise<Report> {
  const section = await table(paths, names);
  const both = [names[0], names[1]].map((name) => ({ ...section, name }));
  return { kind: "sections", origins: section.origins, sections: both };
}
