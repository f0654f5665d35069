import {
  type CaptureSource,
  collectStacks,
  type Exporter,
  ProfpipeError,
  type Reducer,
  type Report,
} from "@profpipe/core";
import { flat } from "@profpipe/reducer-flat";
import { tree } from "@profpipe/reducer-tree";
import { tap } from "rxjs";
import type { CommandDefinition } from "../command.js";
import { addFilterFlags, addInputFlags, addOutputFlags, addViewFlags } from "../flags/shared.js";
import { chosenExporter, emit } from "../pipeline/emit.js";
import { filters } from "../pipeline/filters.js";
import { open } from "../pipeline/open.js";
import { perSection } from "../pipeline/sections.js";
import type { Session } from "../session.js";
import { addStyleFlag, type StyleFlags } from "../styles/flag.js";

const HOW_TO_OPEN = new Map([
  ["html", (path: string) => `Open ${path} in a browser; it needs no network.`],
  ["pprof", (path: string) => `Open it with: go tool pprof -http=: ${path}`],
  ["speedscope", (path: string) => `Open it with: npx speedscope ${path}`],
]);

export const command: CommandDefinition<StyleFlags> = {
  arguments: "<file...>",
  description:
    "Writes stacks for another viewer. The ending of -o picks the format: .html, .pb.gz (pprof), " +
    ".speedscope.json or .folded. A heap is written by who owns the memory.",
  examples: [
    ["convert profile.out -o cpu.html", "a flame graph in one file"],
    ["convert run.allocs.json -o allocs.pb.gz", "for go tool pprof"],
    ["convert track.dump --label-leaf type -o allocs.speedscope.json", "with types as leaves"],
    ["convert cpu.pb.gz --focus parse --to folded", "filtered folded stacks on standard output"],
    ["convert run.allocs.json --style hashlink -o alloc.dump", "as a HashLink dump"],
  ],
  addFlags(command, plugins) {
    addViewFlags(command);
    addFilterFlags(command);
    addOutputFlags(command, plugins, ["stacks", "table", "tree"]);
    addStyleFlag(command);
    addInputFlags(command, plugins);
  },
  async run(session, files) {
    const { style } = session.flags;
    if (style) return (await import("../styles/run.js")).runStyle(session, style, files, "tree");
    const exporter = chosenExporter(session) ?? refuse(session);
    const { metric, output } = session.flags;
    const events = open(session, files);
    const filtered = events.pipe(filters(session, { stacks: true }));
    // Most formats of stacks have no place for a note.
    const tellNotes = tap(({ kind, notes = [] }: Report) => {
      if (kind === "stacks") notes.forEach((note) => session.tell(note));
    });
    await emit(session, filtered.pipe(reducerFor(exporter, metric, events), tellNotes), exporter);
    if (output !== undefined && output !== "-" && process.stderr.isTTY) {
      session.tell(`Wrote ${output}. ${HOW_TO_OPEN.get(exporter.name)?.(output) ?? ""}`.trim());
    }
  },
};

/** Makes the fullest report that the exporter takes. */
function reducerFor(
  { accepts, collect }: Exporter,
  metric: string | undefined,
  events: CaptureSource,
): Reducer<Report> {
  if (accepts.includes("stacks")) return collectStacks({ ...collect, metric, from: events });
  const reducer = accepts.includes("tree") ? tree : flat;
  return perSection<Report>(events, (from) => reducer({ metric, from }));
}

function refuse({ flags, plugins }: Session): never {
  const endings = plugins.exporters.flatMap(({ accepts, extensions = [] }) =>
    accepts.includes("stacks") ? extensions.slice(0, 1) : [],
  );
  const reason =
    flags.output === undefined
      ? "convert needs -o FILE or --to FORMAT"
      : `cannot tell the format from the name ${flags.output}`;
  throw new ProfpipeError("usage", reason, {
    hint: `End the name with ${endings.join(", ")}; or give --to.`,
  });
}
