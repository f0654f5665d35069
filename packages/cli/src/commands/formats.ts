import { type Exporter, type Importer, printable, ProfpipeError, type Table } from "@profpipe/core";
import type { CommandDefinition } from "../command.js";
import { addPluginFlag } from "../flags/shared.js";
import { emit } from "../pipeline/emit.js";

export const command: CommandDefinition = {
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
    const isWanted = ({ name }: Importer | Exporter): boolean =>
      wanted === undefined || name === familyOf(wanted) || name.startsWith(`${familyOf(wanted)}-`);
    const importers = session.plugins.importers.filter(isWanted);
    const exporters = session.plugins.exporters.filter(isWanted);
    if (importers.length + exporters.length === 0) {
      throw new ProfpipeError("usage", `there is no format "${wanted}"`, {
        hint: "`profpipe formats` lists them.",
      });
    }
    if (session.flags.json) await emit(session, listing(importers, exporters));
    else if (wanted === undefined) process.stdout.write(overview(importers, exporters));
    else process.stdout.write([...importers, ...exporters].map(details).join("\n"));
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

function listing(importers: readonly Importer[], exporters: readonly Exporter[]): Table {
  const rows = [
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

function overview(importers: readonly Importer[], exporters: readonly Exporter[]): string {
  const width = Math.max(...[...importers, ...exporters].map(({ name }) => name.length));
  const line = (plugin: Importer | Exporter): string =>
    `  ${printable(plugin.name.padEnd(width))}  ${descriptionOf(plugin)}`;
  return [
    "Reads (recognised by content, gzipped or not):",
    ...importers.map(line),
    "\nWrites (--to NAME, or by the ending of -o):",
    ...exporters.map(line),
    "\nHow to capture one: profpipe formats NAME, such as luau, hashlink, julia, zig or node.\n",
  ].join("\n");
}

function descriptionOf(plugin: Importer | Exporter): string {
  const endings = "accepts" in plugin ? plugin.extensions?.join(", ") : undefined;
  return printable((plugin.description ?? "") + (endings ? ` (${endings})` : ""));
}

function details(plugin: Importer | Exporter): string {
  const isImporter = "detect" in plugin;
  const steps = isImporter ? (plugin.howToCapture?.split("\n") ?? []) : [];
  const heading = `${printable(plugin.name)} (${isImporter ? "input" : "output"})`;
  const lines = steps.map((step) => `  ${printable(step)}`.trimEnd());
  return [`${heading}: ${descriptionOf(plugin)}`, ...lines, ""].join("\n");
}
