export { analysisOf, type HeapAnalysis, type HeapReference } from "./heap-analysis.js";
export type { LeakExample } from "./leaks/examples.js";
export {
  type LeakPart,
  type LeakRow,
  leaks,
  type LeaksOptions,
  type LeaksTable,
} from "./leaks/leaks.js";
export type { ResidentGrowth } from "./leaks/resident.js";
export { ownership } from "./ownership/ownership.js";
export { retained, type RetainedOptions, type RetainedTable } from "./retained/retained.js";
export type { RetainedRow } from "./retained/rows.js";
export type { WhyRow } from "./why/like-paths.js";
export type { Explanation } from "./why/one-object.js";
export { why, type WhyOptions, type WhyTable } from "./why/why.js";
