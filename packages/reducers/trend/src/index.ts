export type { Cause } from "./causes.js";
export { chart, type ChartOptions, markOf } from "./chart.js";
export { type Change, trend, type Trend, type TrendOptions, type TrendRow } from "./trend.js";
