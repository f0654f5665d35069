export type { BaselineAccount } from "./account.js";
export { baselineFile, parseBaseline } from "./baseline-file.js";
export { type Baseline, baseline, type BaselineSection } from "./baseline.js";
export { budget, type BudgetOptions, type Verdict } from "./budget.js";
export type { Check, Contributor, LeftOut } from "./check.js";
export type { Figure } from "./figure.js";
export type { BudgetRule } from "./limits.js";
export type { Period } from "./period.js";
export {
  parseQuantity,
  parseThreshold,
  type Quantity,
  type Threshold,
} from "@profpipe/core/internal";
export type { BaselineRow } from "./rows.js";
export type { BaselineOptions } from "./run.js";
export { assertPassed, formatVerdict } from "./summary.js";
