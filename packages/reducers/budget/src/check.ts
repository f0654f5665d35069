import type { Place } from "@profpipe/core";

/** A row behind a failure. */
export interface Contributor extends Place {
  /** Its self weight. */
  readonly self: number;
  /** Against a baseline: its self weight there, and the change. */
  readonly before?: number;
  readonly delta?: number;
}

/** The outcome of one rule in one section. */
export interface Check {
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
  /** On failure, the five largest rows or, against a baseline, the five that grew most. */
  readonly contributors: readonly Contributor[];
}

const MOST_CONTRIBUTORS = 5;

export function largest(rows: readonly Contributor[]): Contributor[] {
  const sizeOf = ({ self, delta = self }: Contributor): number => delta;
  return rows
    .filter((row) => sizeOf(row) > 0)
    .sort((a, b) => sizeOf(b) - sizeOf(a))
    .slice(0, MOST_CONTRIBUTORS);
}

export function inSection(section: string | undefined): Pick<Check, "section"> {
  return section === undefined ? {} : { section };
}
