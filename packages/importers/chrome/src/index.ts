export { chromeTrace, type ChromeTraceOptions } from "./chrome-trace.js";
