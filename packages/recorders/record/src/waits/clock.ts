import { performance } from "node:perf_hooks";

/** Bound now, since fake timers may replace it. */
export const now: () => number = performance.now.bind(performance);
