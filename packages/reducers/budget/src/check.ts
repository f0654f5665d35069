import type { Margin, Place } from "@profpipe/core";
import type { BaselineRow } from "./rows.js";

/** A row behind a failure. */
export interface Contributor extends Place, Margin {
  /** Its self weight. */
  readonly self: number;
  /** Against a baseline: its self weight there, and the change. */
  readonly before?: number;
  readonly delta?: number;
}

/** The outcome of one rule in one section. */
export interface Check extends Margin {
  /** What was measured: `total`, `each row` or a rule's pattern. */
  readonly name: string;
  readonly section?: string;
  /** `unmatched` is a rule or a section of the baseline for which the run has nothing. */
  readonly result: "pass" | "fail" | "unmatched";
  readonly value?: number;
  /** The most that `value` may be. */
  readonly limit?: number;
  /** The baseline's value. */
  readonly before?: number;
  /** The figures as a phrase, such as `is 60.0 MiB, over its budget of 50.0 MiB by 10.0 MiB`. */
  readonly finding: string;
  /** On failure, the five largest rows or, against a baseline, the five that grew most, real growth first. */
  readonly contributors: readonly Contributor[];
}

/** The outcome of one rule over several runs. */
export interface RunsCheck extends Omit<Check, "result"> {
  /** `inconclusive` is over its limit, but by so little that noise can explain it. */
  readonly result: Check["result"] | "inconclusive";
  /** If it is inconclusive: about how many runs of each side would settle it. */
  readonly runsNeeded?: number;
}

const MOST_CONTRIBUTORS = 5;

export function largest(rows: readonly Contributor[]): Contributor[] {
  const sizeOf = ({ self, delta = self }: Contributor): number => delta;
  return rows
    .filter((row) => sizeOf(row) > 0)
    .sort(
      (a, b) => Number(b.significant ?? 0) - Number(a.significant ?? 0) || sizeOf(b) - sizeOf(a),
    )
    .slice(0, MOST_CONTRIBUTORS);
}

/** A row without what was only kept to work out its margin. */
export function contributorOf({ runs, variance, ...row }: BaselineRow): Contributor {
  return row;
}

export function titleOf({ name, section }: RunsCheck): string {
  return section === undefined ? name : `${name} in ${section}`;
}

export function inSection(section: string | undefined): Pick<Check, "section"> {
  return section === undefined ? {} : { section };
}
