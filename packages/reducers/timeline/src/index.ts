export type { Cause } from "./causes.js";
export { chart, type ChartOptions } from "./chart.js";
export type { EmptyFrames } from "./frames.js";
export type { Slice } from "./slices.js";
export { type Spike, timeline, type Timeline, type TimelineOptions } from "./timeline.js";
export {
  memoryChart,
  type MemoryOptions,
  type MemorySlice,
  type MemoryTimeline,
  memoryTimeline,
} from "./memory.js";
