import type { CommandDefinition } from "../command.js";

export interface CommandEntry {
  readonly name: string;
  readonly summary: string;
  /** True when it may write stacks, so that those exporters and their flags must be at hand. */
  readonly writesStacks?: boolean;
  /** Only the command that runs is loaded, to keep the start quick. */
  load(): Promise<{ command: CommandDefinition }>;
}

/** The command for `profpipe FILE`. */
export const DEFAULT_COMMAND = "summary";

export const COMMANDS: readonly CommandEntry[] = [
  {
    name: DEFAULT_COMMAND,
    summary: "the most useful reports for a file (the default)",
    load: () => import("./summary.js"),
  },
  { name: "info", summary: "format, metrics, totals and labels", load: () => import("./info.js") },
  {
    name: "top",
    summary: "a flat table: where the time goes, what allocates",
    load: () => import("./top.js"),
  },
  {
    name: "tree",
    summary: "a call tree or, for a heap, who owns the memory",
    load: () => import("./tree.js"),
  },
  {
    name: "retained",
    summary: "what keeps the most memory alive in a heap",
    load: () => import("./retained.js"),
  },
  {
    name: "why",
    summary: "why an object or a class is alive: its paths from a root",
    load: () => import("./why.js"),
  },
  {
    name: "leaks",
    summary: "what grows from one heap dump to the next, and who holds it",
    load: () => import("./leaks.js"),
  },
  {
    name: "ledger",
    summary: "allocated, freed and remaining memory, per type",
    load: () => import("./ledger.js"),
  },
  {
    name: "convert",
    summary: "write a flame graph, pprof, speedscope or folded stacks",
    writesStacks: true,
    load: () => import("./convert.js"),
  },
  {
    name: "diff",
    summary: "what changed between two runs",
    writesStacks: true,
    load: () => import("./diff.js"),
  },
  {
    name: "check",
    summary: "fail a build that is over its budget or has outgrown its baseline",
    load: () => import("./check.js"),
  },
  {
    name: "record",
    summary: "run a Node.js or Julia program, and capture its profile",
    load: () => import("./record.js"),
  },
  {
    name: "formats",
    summary: "the formats at hand, and how to capture each",
    writesStacks: true,
    load: () => import("./formats.js"),
  },
  {
    name: "new-plugin",
    summary: "start an importer for a format of your own",
    load: () => import("./new-plugin.js"),
  },
];
