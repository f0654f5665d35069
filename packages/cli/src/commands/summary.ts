import type { CommandDefinition } from "../command.js";
import { addFilterFlags, addInputFlags, addOutputFlags, addViewFlags } from "../flags/shared.js";
import { emit } from "../pipeline/emit.js";
import { SUMMARY_ROWS, summarize } from "../reports/summarize.js";
import { addStyleFlag, type StyleFlags } from "../styles/flag.js";

export const command: CommandDefinition<StyleFlags> = {
  arguments: "<file...>",
  description:
    "The reports that say most about this kind of file: the top functions of a profile, what " +
    "allocates, what holds a heap's memory, or a ledger. It is what `profpipe FILE` prints.",
  examples: [
    ["heap.json", "what is in this heap, and what keeps it alive"],
    ["summary track.dump --per 600:frame", "allocations in each of 600 frames"],
  ],
  addFlags(command, plugins) {
    addViewFlags(command, { limit: `show this many rows of each table (text: ${SUMMARY_ROWS})` });
    addFilterFlags(command);
    addOutputFlags(command, plugins);
    addStyleFlag(command);
    addInputFlags(command, plugins);
  },
  async run(session, files) {
    const { style } = session.flags;
    if (style) return (await import("../styles/run.js")).runStyle(session, style, files);
    await emit(session, summarize(session, files));
  },
};
