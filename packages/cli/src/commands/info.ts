import type { CommandDefinition } from "../command.js";
import { addInputFlags, addOutputFlags } from "../flags/shared.js";
import { emit } from "../pipeline/emit.js";
import { open } from "../pipeline/open.js";
import { describe } from "../reports/describe.js";

export const command: CommandDefinition = {
  arguments: "<file...>",
  description: "What a file holds: its format, its metrics with their totals, and its labels.",
  examples: [
    ["info track.dump", "the names to give to --metric, --by and --where"],
    ["info - --json < capture.gz", "from standard input, for a program"],
  ],
  addFlags(command, plugins) {
    addOutputFlags(command, plugins);
    addInputFlags(command, plugins);
  },
  async run(session, files) {
    const events = open(session, files);
    await emit(session, events.pipe(describe(events)));
  },
};
