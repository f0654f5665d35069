import { ProfpipeError } from "@profpipe/core";
import { why, type WhyOptions } from "@profpipe/reducer-heap";
import type { CommandDefinition } from "../command.js";
import { addSelectionFlags, addShowStringsFlag, type HeapFlags, selection } from "../flags/heap.js";
import { addInputFlags, addOutputFlags, addViewFlags } from "../flags/shared.js";
import { emit, limitOf } from "../pipeline/emit.js";
import { open } from "../pipeline/open.js";

type Targets = Pick<WhyOptions, "id" | "class" | "type">;

export interface WhyFlags extends HeapFlags, Targets {}

const USUAL_ROWS = 20;

/** `1234`, `@1234`, `0x55accdc74aa0`, or an address as Windows prints it. */
const ID = /^(?:@?\d+|0x[\da-f]+|(?=.*\d)[\da-f]{8,})$/i;

export const command: CommandDefinition<WhyFlags> = {
  arguments: "<file> [id-or-class]",
  description:
    "Why objects in a heap dump are alive: their shortest strong paths from a root, like paths " +
    "together. For a single object it also shows each step on the way, and the other holders.",
  examples: [
    ["why app.heapsnapshot Visitor", "what holds the instances of a class"],
    ["why heap.json 0x557c0864ad80", "the way to one object, by an id that `retained` gave"],
    ["why heap.json --type buffer", "what holds the objects of a type"],
    ["why heap.json --where category=players", "what holds the objects with a label"],
  ],
  addFlags(command, plugins) {
    command
      .optionsGroup("Objects:")
      .option("--id <id>", "the object with this id or address")
      .option("--class <name>", "the instances of a class, or the closures with this name")
      .option("--type <name>", "the objects of one of the runtime's types, such as table");
    addViewFlags(command, { limit: `show this many paths (text: ${USUAL_ROWS})` });
    addShowStringsFlag(command);
    addSelectionFlags(command);
    addOutputFlags(command, plugins, ["table"]);
    addInputFlags(command, plugins);
  },
  async run(session, args) {
    const targets = targetsOf(session.flags, args.at(1));
    const { showStrings } = session.flags;
    const limit = limitOf(session, USUAL_ROWS);
    const from = open(session, args.slice(0, 1));
    const table = why({ ...targets, limit, showStrings, from });
    await emit(session, from.pipe(selection(session), table));
  },
};

function targetsOf(flags: WhyFlags, word: string | undefined): Targets {
  const targets = { id: flags.id, class: flags.class, type: flags.type };
  if (word !== undefined) {
    const key = ID.test(word) ? "id" : "class";
    if (targets[key] === undefined) return { ...targets, [key]: word };
    throw new ProfpipeError("usage", `"${word}" and --${key} both say which ${key} to look for`);
  }
  if (flags.id ?? flags.class ?? flags.type ?? flags.where ?? flags.focus) return targets;
  throw new ProfpipeError("usage", "say which objects to ask about", {
    hint: "Give --id, --class or --type; `profpipe retained` lists ids, and with --by class, classes.",
  });
}
