export { baselineFile, parseBaseline } from "./baseline-file.js";
export { type Baseline, baseline, type BaselineSection } from "./baseline.js";
export { budget, type BudgetOptions, type Verdict } from "./budget.js";
export type { Check, Contributor } from "./check.js";
export type { BudgetRule } from "./limits.js";
export { parseQuantity, parseThreshold, type Quantity, type Threshold } from "./quantity.js";
export type { BaselineRow } from "./rows.js";
export type { BaselineOptions } from "./run.js";
export { assertPassed, formatVerdict } from "./summary.js";
