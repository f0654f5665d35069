import { retained } from "@profpipe/reducer-heap";
import type { CommandDefinition } from "../command.js";
import { addSelectionFlags, addShowStringsFlag, type HeapFlags, selection } from "../flags/heap.js";
import { addInputFlags, addOutputFlags, addViewFlags } from "../flags/shared.js";
import { emit, isForPeople, limitOf } from "../pipeline/emit.js";
import { open } from "../pipeline/open.js";

const USUAL_ROWS = 20;

export const command: CommandDefinition<HeapFlags> = {
  arguments: "<file>",
  description:
    "What keeps the most memory alive in a heap dump. An object retains all that would be freed " +
    "with it. Text lists holders, whose rows do not overlap, so the container at fault comes first " +
    "rather than its ancestors. With --json or a filter, each object has a row.",
  examples: [
    ["retained heap.json", "the containers that hold the most"],
    ["retained app.heapsnapshot --by class", "what the instances of each class retain together"],
    ["retained heap.json --where type=string --show-strings", "the largest strings"],
    ["retained hlmemory.dump --bytecode game.hl", "a HashLink heap, with the names of its types"],
  ],
  addFlags(command, plugins) {
    addViewFlags(command, {
      by: "what makes a row: holder, object, or type, class and labels, several with commas",
      limit: `show this many rows (text: ${USUAL_ROWS})`,
    });
    addShowStringsFlag(command);
    command.option("--internal", "also list the runtime's own objects, such as compiled code");
    addSelectionFlags(command);
    addOutputFlags(command, plugins, ["table"]);
    addInputFlags(command, plugins);
  },
  async run(session, files) {
    const { where, focus, ignore, showStrings } = session.flags;
    const isOverview = isForPeople(session) && !(where ?? focus ?? ignore);
    const { by = [isOverview ? "holder" : "object"] } = session.flags;
    const { internal = isOverview ? false : undefined } = session.flags;
    const labels = by.filter((key) => key !== "holder" && key !== "object");
    const limit = limitOf(session, USUAL_ROWS);
    const from = open(session, files);
    const table = retained({ by, limit, showStrings, internal, from });
    await emit(session, from.pipe(selection(session, labels), table));
  },
};
