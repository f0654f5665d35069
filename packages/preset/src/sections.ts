import {
  type Capture,
  type Origin,
  type ProfileEvent,
  ProfpipeError,
  type Reading,
  sectionName,
} from "@profpipe/core";
import { concatWith, defer, EMPTY, filter, type Observable } from "rxjs";

export function withCaptures(
  events: Observable<ProfileEvent>,
  captures: () => readonly Capture[],
): Reading {
  // A new object, since an operator that does nothing returns its source.
  return Object.defineProperty(
    defer(() => events),
    "captures",
    { get: captures },
  ) as Reading;
}

/** @param wanted - A section's name, or its place in its file, from 1. */
export function pickSection(reading: Reading, wanted: string): Reading {
  const verdicts = new WeakMap<Origin, boolean>();
  function isWanted(origin: Origin): boolean {
    let verdict = verdicts.get(origin);
    if (verdict === undefined) {
      const siblings = reading.captures.filter((each) => each.origin.source === origin.source);
      verdict = sectionName(origin) === wanted || siblings[Number(wanted) - 1]?.origin === origin;
      verdicts.set(origin, verdict);
    }
    return verdict;
  }
  const captures = (): Capture[] => reading.captures.filter(({ origin }) => isWanted(origin));

  function checkFound(): typeof EMPTY {
    const found = new Set(captures().map(({ origin }) => origin.source));
    const lacking = reading.captures.find(({ origin }) => !found.has(origin.source))?.origin.source;
    if (lacking === undefined) return EMPTY;
    const names = reading.captures
      .filter(({ origin }) => origin.source === lacking)
      .map(({ origin }, i) => `${sectionName(origin)} (${i + 1})`);
    throw new ProfpipeError("usage", `there is no section "${wanted}"`, {
      source: lacking,
      hint: `Choose by name or number from: ${names.join(", ")}.`,
    });
  }

  const events = reading.pipe(
    filter(({ origin }) => isWanted(origin)),
    concatWith(defer(checkFound)),
  );
  return withCaptures(events, captures);
}
