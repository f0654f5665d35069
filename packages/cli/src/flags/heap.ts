import { ProfpipeError, type ProfileEvent } from "@profpipe/core";
import type { Command } from "commander";
import type { MonoTypeOperatorFunction } from "rxjs";
import { filters } from "../pipeline/filters.js";
import type { Session } from "../session.js";
import type { Flags } from "./flags.js";
import { collect, parseWhere } from "./parse.js";

/** The flags of `retained`, `why` and `leaks`. */
export interface HeapFlags extends Flags {
  readonly showStrings?: boolean;
}

export function addShowStringsFlag(command: Command): void {
  command.option("--show-strings", "show the contents of strings, which may be private");
}

/** The filters that make sense on a graph: they pick objects, and leave its edges alone. */
export function addSelectionFlags(command: Command): void {
  command
    .optionsGroup("Filters (a pattern is a regular expression on the frames that `tree` shows):")
    .option("--where <label=value>", "keep only objects with this type, class or label", parseWhere)
    .option("--focus <pattern>", "keep only objects with a matching owner", collect)
    .option("--ignore <pattern>", "drop objects with a matching owner", collect);
}

/** The operator for those flags. `labels` are expected on the objects. */
export function selection(
  session: Session,
  labels?: readonly string[],
): MonoTypeOperatorFunction<ProfileEvent> {
  const { where, focus, ignore, metric = "bytes" } = session.flags;
  if (metric !== "bytes") {
    throw new ProfpipeError("usage", `--metric ${metric} does not apply: rows are ranked by bytes`);
  }
  const flags = { where, focus, ignore, by: labels, internal: true };
  return filters({ ...session, flags }, { stacks: Boolean(focus ?? ignore) });
}
