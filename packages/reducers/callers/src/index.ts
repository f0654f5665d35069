export {
  type CallerRow,
  callers,
  callersIn,
  type CallersOptions,
  type CallersTable,
} from "./callers.js";
