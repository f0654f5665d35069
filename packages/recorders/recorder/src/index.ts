export { allocationSampler, type AllocationSamplerOptions } from "./allocation-sampler.js";
export { cpuSampler, type CpuSamplerOptions } from "./cpu-sampler.js";
export type { LiveOptions, LiveSource } from "./live-source.js";
export {
  createTracker,
  type TrackedDetails,
  type Tracker,
  type TrackerOptions,
} from "./tracker.js";
