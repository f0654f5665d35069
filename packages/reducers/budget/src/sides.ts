// Puts a section of a baseline and of a run side by side, like against like.
import { NOT_SAMPLED, PADDING } from "@profpipe/core/internal";
import { type BaselineAccount, isCountedWhole } from "./account.js";
import type { Baseline, BaselineSection } from "./baseline.js";
import { type Figure, resolutionOf, sumOf, zeroOf } from "./figure.js";
import type { Measured } from "./judge.js";
import { type BaselineRow, totalOf } from "./rows.js";
import type { Selection } from "./selection.js";
import { allOver, growthOf, realRests } from "./unplaced.js";

export interface Side {
  readonly rows: readonly BaselineRow[];
  /** With the rests, where both sides have them. */
  readonly total: Figure;
  /** The figure of a row that it lacks. */
  readonly zero: Figure;
  readonly account: BaselineAccount;
  readonly nameOf: Measured["nameOf"];
}

export interface Sides {
  readonly old: Side;
  readonly now: Side;
  /** True when both totals are the program's, and not its sample's. */
  readonly areWhole: boolean;
  /** The run's weight before any filter. */
  readonly sampled: Figure;
}

export function sidesOf(
  before: Baseline,
  after: Baseline,
  section: BaselineSection,
  sampled: Figure,
): Sides {
  const earlier = before.sections.find(({ name }) => name === section.name);
  const areWhole = [earlier, section].every((each) => isCountedWhole(each?.account ?? {}));
  function sideOf(of: Baseline, own: BaselineSection | undefined, what: string): Side {
    const { rows = [], account = {}, variance } = own ?? {};
    const rests = (areWhole && account.rests) || [];
    const zero = zeroOf(of.runs);
    const total = sumOf([zero, ...rows, ...rests]);
    return {
      // What sampling missed or overrated is a correction of the total, and no place that grew.
      rows: [...rows, ...rests.filter(({ name }) => name !== NOT_SAMPLED)],
      total: variance === undefined ? total : { ...total, variance },
      zero,
      account,
      nameOf: (run) => of.sources?.[run] ?? `run ${run + 1} of ${what}`,
    };
  }
  const [old, now] = [sideOf(before, earlier, "the baseline"), sideOf(after, section, "this side")];
  if (old.total.variance !== undefined || now.total.variance === undefined) {
    return { old, now, areWhole, sampled };
  }
  // A saved baseline that does not say how it was sampled is taken to be sampled alike.
  const variance = resolutionOf(now.total) * Math.abs(old.total.self);
  return { old: { ...old, total: { ...old.total, variance } }, now, areWhole, sampled };
}

/** A smaller share of rests is not held against a baseline that could not see its own. */
const LARGE_SHARE = 0.1;

/**
 * The growth that the totals, or with `ofRows` the rows, may lack.
 *
 * @param runs - Those that count, of the baseline and of the run.
 */
export function unplacedGrowth(
  { old, now, areWhole, sampled }: Sides,
  runs: readonly [Selection, Selection],
  ofRows: boolean,
): BaselineRow[] {
  const [before, after] = [old, now].map(({ account }, side) => {
    const { rests = [], unplaced = [], dropped = [] } = account;
    const outside = rests.filter(({ name }) => !areWhole || (ofRows && name === NOT_SAMPLED));
    return {
      rests: allOver(outside, runs[side].kept),
      events: allOver([...(ofRows ? unplaced : []), ...dropped], runs[side].kept),
    };
  });
  const events = growthOf(before.events, after.events, sampled);
  if (old.account.counted) return [...events, ...growthOf(before.rests, after.rests, sampled)];
  const unseen = realRests(after.rests, sampled).filter(({ name }) => name !== PADDING);
  return totalOf(unseen) > LARGE_SHARE * sampled.self ? [...events, ...unseen] : events;
}
