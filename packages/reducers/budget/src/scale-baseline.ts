import { type Baseline, sectionOf } from "./baseline.js";
import type { BaselineRow } from "./rows.js";

/** A baseline that holds a sample as it was recorded, on the scale of the whole program. */
export function scaledUpBaseline(baseline: Baseline): Baseline {
  const { conditions, sections, unit } = baseline;
  const sampled = conditions.filter((each) => each.startsWith("sampled at "));
  const rate = Number(sampled.at(0)?.split(" ").at(-1));
  // Nothing says which weight is from which of several rates.
  if (sampled.length !== 1 || !(rate > 0)) return baseline;
  const scaled = ({ self, runs, variance, ...place }: BaselineRow): BaselineRow => ({
    ...place,
    self: self / rate,
    runs: runs?.map((weight) => weight / rate),
  });
  return {
    ...baseline,
    conditions: conditions.filter((each) => each !== sampled[0]),
    sections: sections.map(({ name, rows, account: { unplaced, dropped } = {} }) =>
      sectionOf(name, rows.map(scaled), unit, {
        account: { unplaced: unplaced?.map(scaled), dropped: dropped?.map(scaled) },
      }),
    ),
  };
}
