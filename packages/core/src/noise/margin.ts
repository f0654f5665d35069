import type { Unit } from "../events/origin.js";
import type { Field } from "../reports/report.js";

/** How far a change can be trusted. Runs give the first two; one sampled capture a side, the last. */
export interface Margin {
  /** Half the width of its 95% interval, corrected for the number of rows that are compared. */
  readonly noise?: number;
  /** True when the change is larger than that. */
  readonly significant?: boolean;
  /** Half the width of the 95% interval that sampling alone gives it. */
  readonly samplingError?: number;
}

/** The fields that show a margin, as far as `example` has one. */
export function marginFields(example: Margin, unit: Unit): Field[] {
  return [
    { key: "noise", title: "noise", unit, margin: true },
    { key: "samplingError", title: "sampling", unit, margin: true },
    { key: "significant", title: "verdict", words: { true: "real", false: "noise" } },
  ].filter(({ key }) => key in example);
}
