import { ProfpipeError } from "@profpipe/core";
import { ledger } from "@profpipe/reducer-ledger";
import { map } from "rxjs";
import type { CommandDefinition } from "../command.js";
import { addFilterFlags, addInputFlags, addOutputFlags, addViewFlags } from "../flags/shared.js";
import { emit } from "../pipeline/emit.js";
import { filters } from "../pipeline/filters.js";
import { open } from "../pipeline/open.js";
import { arrangeLedger, LEDGER_ROWS } from "../reports/ledger.js";
import { addStyleFlag, type StyleFlags } from "../styles/flag.js";

export interface LedgerFlags extends StyleFlags {
  readonly calls?: boolean;
}

export const command: CommandDefinition<LedgerFlags> = {
  arguments: "<file...>",
  description:
    "What was allocated, what was freed and what remains, per type, with the peak where the events " +
    "are in order. Profiles that must not be added together are shown one by one. " +
    "A free that matches no allocation is an error.",
  examples: [
    ["ledger report.txt", "every profile in a Zig memory report"],
    ["ledger pool.events.jsonl --calls", "a log of allocator calls, with its peak"],
    ["ledger leaks.txt --own", "leaks, by the line of your own code that made them"],
    ["ledger pool.events.jsonl --style zig", "as the Zig compiler would print it"],
  ],
  addFlags(command, plugins) {
    addViewFlags(command, {
      by: "what makes a row, instead of the type: line, function, file or a label; several with commas",
      sort: ["remaining", "allocated", "freed", "name"],
      limit: `show this many rows of each section (text: ${LEDGER_ROWS})`,
    });
    command.options.find(({ long }) => long === "--metric")?.hideHelp();
    command
      .option("--calls", "show the calls too; --json always has them")
      .option("--lenient", "only warn of a free of an unknown type, another size, or too many");
    addFilterFlags(command);
    addOutputFlags(command, plugins, ["sections"]);
    addStyleFlag(command, ["zig"]);
    addInputFlags(command, plugins);
  },
  async run(session, files) {
    const { by, lenient, style } = session.flags;
    if (session.flags.metric !== undefined) {
      throw new ProfpipeError("usage", "--metric does not apply: a ledger shows them all");
    }
    if (style) return (await import("../styles/run.js")).runStyle(session, style, files);
    const from = open(session, files);
    const report = from.pipe(
      filters(session),
      ledger({ by, lenient, onWarning: session.warn, from }),
      map((each) => arrangeLedger(session, each)),
    );
    await emit(session, report);
  },
};
