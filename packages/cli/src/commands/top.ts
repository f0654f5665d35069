import { pruneReport, type Report } from "@profpipe/core";
import { flat, type FlatOptions } from "@profpipe/reducer-flat";
import { map, pipe } from "rxjs";
import type { CommandDefinition } from "../command.js";
import { addFilterFlags, addInputFlags, addOutputFlags, addViewFlags } from "../flags/shared.js";
import { parseThreshold, type Threshold } from "../flags/threshold.js";
import { emit, limitOf } from "../pipeline/emit.js";
import { filters } from "../pipeline/filters.js";
import { IdleMeter } from "../pipeline/idle-meter.js";
import { open } from "../pipeline/open.js";
import { perSection } from "../pipeline/sections.js";
import { addStyleFlag, type StyleFlags } from "../styles/flag.js";

export interface TopFlags extends StyleFlags {
  readonly min?: Threshold;
}

const USUAL_ROWS = 25;

export const command: CommandDefinition<TopFlags> = {
  arguments: "<file...>",
  description:
    "A flat table. Self is the weight of a row's own frames; total adds what they call. " +
    "Data without stacks, such as a heap, is shown by type. Several files are added together.",
  examples: [
    ["top profile.out", "the functions that take the most time"],
    ["top track.dump --by type,line --metric count", "what is allocated most often, and where"],
    ["top run.allocs.json --own --by line", "the lines of your own code that allocate"],
    ["top rank-*.json --by source", "many captures, side by side"],
    ["top heap.json --style heapstat", "as Luau's heapstat.py prints it"],
  ],
  addFlags(command, plugins) {
    addViewFlags(command, {
      by: "what makes a row: function, line, frame, file, type, class, source or a label; several with commas",
      sort: ["self", "total", "count", "name", "location"],
      limit: `show this many rows (text: ${USUAL_ROWS})`,
    });
    command.option(
      "--min <amount>",
      "hide rows with a total below this, such as 64KiB or 2%",
      parseThreshold,
    );
    addFilterFlags(command);
    addOutputFlags(command, plugins);
    addStyleFlag(command);
    addInputFlags(command, plugins);
  },
  async run(session, files) {
    const { style } = session.flags;
    if (style) return (await import("../styles/run.js")).runStyle(session, style, files);
    const { by, metric, min } = session.flags;
    const sort = session.flags.sort as FlatOptions["sort"];
    const limit = limitOf(session, USUAL_ROWS);
    const events = open(session, files);
    const table = perSection(events, (from) =>
      pipe(
        flat({ by, metric, sort, from }),
        map((report) => pruneReport(report, { limit, min: min?.(report) })),
      ),
    );
    const idle = new IdleMeter(session);
    const noted = map((report: Report) => IdleMeter.note(report, idle));
    await emit(session, events.pipe(filters(session), idle.watch(), table, noted));
  },
};
