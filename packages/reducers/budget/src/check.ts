import type { Margin, Place, Unit } from "@profpipe/core";
import type { BaselineRow } from "./rows.js";

/** A row behind a failure. */
export interface Contributor extends Place, Margin {
  /** Its self weight. */
  readonly self: number;
  /** Against a baseline: its self weight there, and the change. */
  readonly before?: number;
  readonly delta?: number;
}

/** An outlying run, and the figure in it. */
export interface LeftOut {
  readonly run: string;
  readonly value: number;
}

/** The outcome of one rule in one section. */
export interface Check extends Margin {
  /** What was measured: `total`, `each row`, `elapsed` or a rule's pattern. */
  readonly name: string;
  readonly section?: string;
  /**
   * `unmatched` is a rule or a section of the baseline for which the run has nothing. `undecided`
   * is a figure that the data can neither pass nor fail. With runs, `inconclusive` is over its limit
   * by so little that noise can explain it, or only in an outlier.
   */
  readonly result: "pass" | "fail" | "unmatched" | "undecided" | "inconclusive";
  /** If it is inconclusive: about how many runs of each side would settle it. */
  readonly runsNeeded?: number;
  readonly value?: number;
  /** The unit of its figures, where that need not be the metric's. */
  readonly unit?: Unit;
  /** Set when `value` is the runtime's own count, and no estimate. */
  readonly exact?: true;
  /** If it is undecided: the weight that may belong to it, and what `value` would then be. */
  readonly unplaced?: readonly Contributor[];
  readonly upperBound?: number;
  /** On a pass: the weight that ran after an `await`, of which an async function may lack any part. */
  readonly afterAwait?: number;
  /** The runs that are not in its means, being outliers. */
  readonly leftOut?: readonly LeftOut[];
  /** Where the baseline has a step: the runs of it that count, from 1. */
  readonly level?: { readonly first: number; readonly last: number };
  /** The most that `value` may be. */
  readonly limit?: number;
  /** The baseline's value. */
  readonly before?: number;
  /** The figures as a phrase, such as `is 60.0 MiB, over its budget of 50.0 MiB by 10.0 MiB`. */
  readonly finding: string;
  /** On failure, the five largest rows or, against a baseline, the five that grew most, real growth first. */
  readonly contributors: readonly Contributor[];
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

export function titleOf({ name, section }: Check): string {
  return section === undefined ? name : `${name} in ${section}`;
}

export function inSection(section: string | undefined): Pick<Check, "section"> {
  return section === undefined ? {} : { section };
}
