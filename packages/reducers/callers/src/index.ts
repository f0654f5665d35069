export { type CallerRow, callers, type CallersOptions, type CallersTable } from "./callers.js";
