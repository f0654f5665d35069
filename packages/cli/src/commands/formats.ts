import {
  type Exporter,
  type Importer,
  type Plugin,
  printable,
  ProfpipeError,
  roleOf,
} from "@profpipe/core";
import type { CommandDefinition } from "../command.js";
import { emit } from "../emit.js";
import { addPluginFlag } from "../flags/flags.js";

/** What is listed of a source, an importer or an exporter. */
type Listed = Partial<Importer & Exporter> & { readonly role: string; readonly name: string };

export const command: CommandDefinition<{ readonly json?: boolean }> = {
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
    const { sources, importers, exporters } = session.preset;
    const family = FAMILIES.get(wanted?.toLowerCase()) ?? wanted;
    const rows = [...sources, ...importers, ...exporters]
      .filter(({ name }) => wanted === undefined || `${name}-`.startsWith(`${family}-`))
      .map(rowOf);
    if (rows.length === 0) {
      const hint = "`profpipe formats` lists them.";
      throw new ProfpipeError("usage", `there is no format "${wanted}"`, { hint });
    }
    if (session.flags.json) {
      const json = session.preset.exporterOf({ to: "json" }) as Exporter;
      return emit(session, { kind: "table", origins: [], columns: [], rows }, json);
    }
    process.stdout.write(wanted === undefined ? overview(rows) : rows.map(details).join("\n"));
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

const HEADINGS = {
  importer: "Reads (recognised by content, gzipped or not):",
  source: "Reads from (NAME:ADDRESS in place of a file):",
  exporter: "Writes (--to NAME, or by the ending of -o):",
};

function rowOf(plugin: Plugin): Listed {
  const { name, description, howToCapture, accepts, extensions, options } = plugin as Listed;
  return { role: roleOf(plugin), name, description, howToCapture, accepts, extensions, options };
}

function overview(rows: readonly Listed[]): string {
  const width = Math.max(...rows.map(({ name }) => name.length));
  const lists = Object.entries(HEADINGS).map(([role, heading]) => {
    const lines = rows
      .filter((row) => row.role === role)
      .map((row) => `  ${printable(row.name.padEnd(width))}  ${descriptionOf(row)}\n`);
    return lines.length > 0 ? `${heading}\n${lines.join("")}\n` : "";
  });
  return `${lists.join("")}How to capture one: profpipe formats NAME, such as luau, hashlink, julia, zig or node.\n`;
}

function descriptionOf({ description = "", extensions = [] }: Listed): string {
  return printable(description + (extensions.length > 0 ? ` (${extensions.join(", ")})` : ""));
}

function details(row: Listed): string {
  const heading = `${printable(row.name)} (${row.role === "exporter" ? "output" : "input"})`;
  const steps = row.howToCapture?.split("\n").map((step) => `  ${printable(step)}`.trimEnd()) ?? [];
  return [`${heading}: ${descriptionOf(row)}`, ...steps, ""].join("\n");
}
