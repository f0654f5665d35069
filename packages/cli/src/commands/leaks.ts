import { metrics, ProfpipeError } from "@profpipe/core";
import { parseQuantity } from "@profpipe/reducer-budget";
import { leaks } from "@profpipe/reducer-heap";
import type { CommandDefinition } from "../command.js";
import type { Flags } from "../flags/flags.js";
import { addSelectionFlags, selection } from "../flags/heap.js";
import { addInputFlags, addOutputFlags, addViewFlags } from "../flags/shared.js";
import { emit, limitOf } from "../pipeline/emit.js";
import { open } from "../pipeline/open.js";

export interface LeaksFlags extends Flags {
  readonly min?: string;
}

const USUAL_ROWS = 10;

export const command: CommandDefinition<LeaksFlags> = {
  arguments: "<file...>",
  description:
    "What grows over two or more heap dumps of one program, oldest first, and the deepest holder " +
    "that explains it. A container that churns without growing is no leak. A third dump tells " +
    "steady growth from a cache that has filled up.",
  examples: [
    ["leaks before.json after.json", "the holders that grew, worst first"],
    ["leaks 1.heapsnapshot 2.heapsnapshot 3.heapsnapshot", "and whether they keep growing"],
    ["leaks before.dump after.dump --bytecode game.hl", "HashLink heaps, with the names of types"],
  ],
  addFlags(command, plugins) {
    addViewFlags(command, { limit: `show this many holders (text: ${USUAL_ROWS})` });
    command
      .option("--min <bytes>", "hide holders that grew by less, such as 1MiB (default: up to 4KiB)")
      .option("--internal", "also list the runtime's own growth, such as compiled code");
    addSelectionFlags(command);
    addOutputFlags(command, plugins, ["table"]);
    addInputFlags(command, plugins);
  },
  async run(session, files) {
    if (files.length < 2) {
      throw new ProfpipeError("usage", "leaks compares two or more heap dumps, oldest first", {
        hint: "For what holds the memory in a single dump, use `profpipe retained`.",
      });
    }
    const { min: size, internal } = session.flags;
    const min = size === undefined ? size : parseQuantity(size, metrics.bytes);
    const limit = limitOf(session, USUAL_ROWS);
    const from = open(session, files);
    await emit(session, from.pipe(selection(session), leaks({ limit, min, internal, from })));
  },
};
