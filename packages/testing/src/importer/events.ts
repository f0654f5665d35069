import type { ProfileEvent } from "@profpipe/core";
import type { Finding } from "../failures.js";
import type { Compare } from "./compare.js";
import { describeOutcome, run, type Trial } from "./run.js";
import { findFlaw } from "./well-formed.js";

export async function checkEvents(trial: Trial): Promise<Finding> {
  const valuesOf = (event: ProfileEvent): string =>
    event.kind === "sample" ? String(event.values) : "";
  const asEmitted: string[] = [];
  const outcome = await run(trial, { onEvent: (event) => asEmitted.push(valuesOf(event)) });
  const did = `Read ${trial.name}.`;
  if (outcome.ended !== "complete") {
    const fix = "Every sample must be a valid file. Read it through `input`, never by its name.";
    return { did, expected: "success", got: describeOutcome(outcome), fix };
  }

  const flaw = findFlaw(outcome);
  if (flaw) return { did, expected: "well-formed events", ...flaw };
  const changed = outcome.events.findIndex((event, i) => valuesOf(event) !== asEmitted[i]);
  if (changed < 0) return undefined;
  return {
    did,
    expected: "events that never change, because subscribers may keep them",
    got: `the values of event ${changed + 1} went from [${asEmitted[changed]}] to [${valuesOf(outcome.events[changed])}]`,
    fix: "Give each sample a new array, or one that is never written to again.",
  };
}

export async function checkReuse(trial: Trial, compare: Compare): Promise<Finding> {
  const outcomes = [await run(trial), ...(await Promise.all([run(trial), run(trial)]))];
  const got = outcomes.map(compare).find((difference) => difference !== undefined);
  if (got === undefined) return undefined;
  return {
    did: `Read ${trial.name} again with the same importer, and then twice at once.`,
    expected: "the events of the first read",
    got,
    fix: "Keep all state, such as counters and tables, in variables inside read().",
  };
}
