export { perfScript, type PerfScriptOptions } from "./perf-script.js";
