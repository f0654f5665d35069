export { attach, type AttachOptions } from "./attach.js";
export { allocationsBeside, listDumps } from "./dump-folder.js";
export type { CaptureOptions, Ending, Recorded } from "./options.js";
export { OUT_OF_MEMORY } from "./out-of-memory.js";
export type { Period } from "./periods.js";
export { record, type RecordedRun, type RecordOptions } from "./record.js";
export {
  type RecordedRuns,
  recordRuns,
  type RunProgress,
  type RunsOptions,
} from "./record-runs.js";
export { programName } from "./run-program.js";
export { SIGNALS as ENDING_SIGNALS } from "./signals.js";
export { inheritedDescriptors } from "./descriptors.js";
