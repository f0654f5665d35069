import { isProfpipeError } from "@profpipe/core";
import { type Finding, isRefusal } from "../failures.js";
import type { Compare } from "./compare.js";
import {
  describeOffset,
  describeOutcome,
  offsetsIn,
  type Outcome,
  run,
  type Trial,
} from "./run.js";
import { findFlaw } from "./well-formed.js";

const MOST_CUTS = 400;

/** What the whole file gave. */
export interface Whole {
  readonly outcome: Outcome;
  readonly compare: Compare;
}

export async function checkTruncation(
  trial: Trial,
  whole: Whole,
  openEnded: boolean,
): Promise<Finding> {
  const { name, bytes } = trial;
  const refusals: { did: string; outcome: Outcome }[] = [];
  // Backwards, because a late cut makes the clearest example.
  for (const offset of offsetsIn(bytes.length, MOST_CUTS).reverse()) {
    const did = `Cut ${name} short at ${describeOffset(bytes, offset)}.`;
    const outcome = await run(trial, { data: bytes.slice(0, offset) });
    const finding =
      checkSurvives(did, outcome) ?? (openEnded ? undefined : checkNotices(did, outcome, whole));
    if (finding) return finding;

    if (isProfpipeError(outcome.error, "truncated")) {
      const partial = await run(trial, { data: bytes.slice(0, offset), partial: true });
      const inPartial = checkSurvives(`${did} Asked for a partial result.`, partial);
      if (inPartial) return inPartial;
    }
    // The stub of a header may fairly look like another format.
    if (outcome.ended === "error" && offset > bytes.length / 2) refusals.push({ did, outcome });
  }

  const misnamed = refusals.filter(({ outcome }) => !isProfpipeError(outcome.error, "truncated"));
  if (misnamed.length * 2 <= refusals.length) return undefined;
  return {
    did: misnamed[0].did,
    expected: 'the error "truncated", the only one that --partial can get past',
    got: `${describeOutcome(misnamed[0].outcome)} (and the like for ${misnamed.length} of ${refusals.length} cuts)`,
    fix: "Where the input ends too soon, call input.truncated() instead of input.fail(). The third argument of the callback of input.lines() is false for a last line that may be cut.",
  };
}

function checkSurvives(did: string, outcome: Outcome): Finding {
  if (outcome.ended === "complete") {
    const flaw = findFlaw(outcome);
    return flaw && { did, expected: "an error, or well-formed events", ...flaw };
  }
  if (isRefusal(outcome.error)) return undefined;
  return {
    did,
    expected: "an error that tells the user where the file ends",
    got: describeOutcome(outcome),
    fix: "Check that a record is whole before using its parts, and call input.truncated() if it is not.",
  };
}

function checkNotices(did: string, outcome: Outcome, whole: Whole): Finding {
  const known = new Set(whole.outcome.warnings.map(({ code }) => code));
  if (outcome.ended === "error" || outcome.warnings.some(({ code }) => !known.has(code))) {
    return undefined;
  }
  const difference = whole.compare(outcome);
  if (difference === undefined) return undefined;
  return {
    did,
    expected: "an error or a warning, so that nobody takes a part for the whole",
    got: `silent success, with ${difference}`,
    fix: "Call input.truncated() when the format's end mark or stated total is missing. If the format has neither, so that some cuts leave a valid file, pass { openEnded: true } to the kit.",
  };
}
