import {
  type Capture,
  type Origin,
  type ProfileEvent,
  ProfpipeError,
  type Reading,
  sectionName,
} from "@profpipe/core";
import { withCaptures } from "@profpipe/core/internal";
import { concatWith, defer, EMPTY, filter } from "rxjs";

/** @param wanted - A section's name, or its place in its file, from 1. */
export function pickSection(reading: Reading, wanted: string): Reading {
  const originsIn = (source: string): Origin[] =>
    reading.captures.map(({ origin }) => origin).filter((origin) => origin.source === source);
  const verdicts = new WeakMap<Origin, boolean>();
  function isWanted({ origin }: Capture | ProfileEvent): boolean {
    const known = verdicts.get(origin);
    if (known !== undefined) return known;
    const byNumber = originsIn(origin.source)[Number(wanted) - 1];
    const verdict = sectionName(origin) === wanted || origin === byNumber;
    verdicts.set(origin, verdict);
    return verdict;
  }
  const captures = (): Capture[] => reading.captures.filter(isWanted);

  function checkFound(): typeof EMPTY {
    const found = new Set(captures().map(({ origin }) => origin.source));
    const source = reading.captures.find(({ origin }) => !found.has(origin.source))?.origin.source;
    if (source === undefined) return EMPTY;
    const names = originsIn(source).map((origin, i) => `${sectionName(origin)} (${i + 1})`);
    const hint = `Choose by name or number from: ${names.join(", ")}.`;
    throw new ProfpipeError("usage", `there is no section "${wanted}"`, { source, hint });
  }

  return withCaptures(reading.pipe(filter<ProfileEvent>(isWanted), concatWith(defer(checkFound))), {
    get captures() {
      return captures();
    },
  });
}
