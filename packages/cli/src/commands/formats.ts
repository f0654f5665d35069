import {
  type Exporter,
  type Importer,
  printable,
  ProfpipeError,
  type SourcePlugin,
  type Table,
} from "@profpipe/core";
import type { CommandDefinition } from "../command.js";
import { emit } from "../emit.js";
import { addPluginFlag } from "../flags/flags.js";

type Listed = SourcePlugin | Importer | Exporter;

export const command: CommandDefinition<{ readonly json?: boolean; readonly output?: string }> = {
  arguments: "[name]",
  description: "Lists the importers and exporters. With a name, says how to capture that format.",
  examples: [
    ["formats", "everything that can be read and written"],
    ["formats julia", "how to get a profile out of Julia"],
    ["formats --plugin ./massif.js", "with a plugin of your own"],
  ],
  addFlags(command) {
    command.option("--json", "for programs");
    addPluginFlag(command);
  },
  async run(session, [wanted]) {
    const isWanted = ({ name }: Listed): boolean =>
      wanted === undefined || name === familyOf(wanted) || name.startsWith(`${familyOf(wanted)}-`);
    const sources = session.preset.sources.filter(isWanted);
    const importers = session.preset.importers.filter(isWanted);
    const exporters = session.preset.exporters.filter(isWanted);
    if (sources.length + importers.length + exporters.length === 0) {
      throw new ProfpipeError("usage", `there is no format "${wanted}"`, {
        hint: "`profpipe formats` lists them.",
      });
    }
    if (session.flags.json) {
      const json = session.preset.exporterOf({ to: "json" }) as Exporter;
      await emit(session, listing(sources, importers, exporters), json);
    } else if (wanted === undefined) process.stdout.write(overview(sources, importers, exporters));
    else process.stdout.write([...sources, ...importers, ...exporters].map(details).join("\n"));
  },
};

/** People ask by the language that they write, not by its virtual machine. */
const FAMILIES = new Map([
  ["node", "v8"],
  ["nodejs", "v8"],
  ["chrome", "v8"],
  ["haxe", "hashlink"],
  ["hl", "hashlink"],
  ["go", "pprof"],
]);

function familyOf(name: string): string {
  return FAMILIES.get(name.toLowerCase()) ?? name;
}

function listing(
  sources: readonly SourcePlugin[],
  importers: readonly Importer[],
  exporters: readonly Exporter[],
): Table {
  const rows = [
    ...sources.map(({ name, description, options }) => ({
      role: "source",
      name,
      description,
      options,
    })),
    ...importers.map(({ name, description, howToCapture, options }) => ({
      role: "importer",
      name,
      description,
      howToCapture,
      options,
    })),
    ...exporters.map(({ name, description, accepts, extensions, options }) => ({
      role: "exporter",
      name,
      description,
      accepts,
      extensions,
      options,
    })),
  ];
  return { kind: "table", origins: [], columns: [], rows };
}

function overview(
  sources: readonly SourcePlugin[],
  importers: readonly Importer[],
  exporters: readonly Exporter[],
): string {
  const width = Math.max(
    ...[...sources, ...importers, ...exporters].map(({ name }) => name.length),
  );
  const line = (plugin: Listed): string =>
    `  ${printable(plugin.name.padEnd(width))}  ${descriptionOf(plugin)}`;
  return [
    "Reads (recognised by content, gzipped or not):",
    ...importers.map(line),
    ...(sources.length > 0 ? ["\nReads from (NAME:ADDRESS in place of a file):"] : []),
    ...sources.map(line),
    "\nWrites (--to NAME, or by the ending of -o):",
    ...exporters.map(line),
    "\nHow to capture one: profpipe formats NAME, such as luau, hashlink, julia, zig or node.\n",
  ].join("\n");
}

function descriptionOf(plugin: Listed): string {
  const endings = "accepts" in plugin ? plugin.extensions?.join(", ") : undefined;
  return printable((plugin.description ?? "") + (endings ? ` (${endings})` : ""));
}

function details(plugin: Listed): string {
  const steps = "detect" in plugin ? (plugin.howToCapture?.split("\n") ?? []) : [];
  const heading = `${printable(plugin.name)} (${"accepts" in plugin ? "output" : "input"})`;
  const lines = steps.map((step) => `  ${printable(step)}`.trimEnd());
  return [`${heading}: ${descriptionOf(plugin)}`, ...lines, ""].join("\n");
}
