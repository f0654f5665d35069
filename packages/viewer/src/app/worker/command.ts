// Whether a command gives the figures of a view, and which.
import type { Query } from "@profpipe/core";
import { isRest } from "@profpipe/core/internal";
import type { Pack } from "../../pack/format.js";
import { BOUNDING, type Question } from "../protocol.js";
import { commandLine } from "./command-line.js";
import type { Inputs } from "./inputs.js";
import { WHOLE_PATHS } from "./pattern.js";
import { storedOf } from "./stored.js";

export async function commandFor(
  inputs: Inputs,
  question: Question,
  paths: readonly string[],
): Promise<string | undefined> {
  const { applied = {}, pack } = inputs.content;
  const { query } = question;
  const request = await inputs.requestOf(question).catch(() => undefined);
  if (!request || request.plan?.isBound) return undefined;
  if (pack && !isAsCaptured(pack, query, request.isFiltered)) return undefined;
  const stored = pack && storedOf(pack, String(query.report));
  const options = inputs.engine.optionsOf(String(query.report));
  return commandLine(stored?.inputs ?? paths, { ...query, ...stored?.options }, applied, options);
}

/** False where an offline page has changed what the query depends on. */
function isAsCaptured(pack: Pack, query: Query, isFiltered: boolean): boolean {
  const patterns = [...BOUNDING, "ignore", "show"].flatMap((name) => query[name] ?? []).map(String);
  // Paths have lost their folders.
  if (patterns.some((each) => each.includes(WHOLE_PATHS) || each.includes("\\)/"))) return false;
  if (!pack.sideOfPart.includes(1)) return true;
  // The run before has the lines of the run after, and both have the rests that either has.
  const hasLines = patterns.some((each) => each.includes(" at "));
  return query.report === "diff" && !hasLines && !(isFiltered && pack.texts.some(isRest));
}
