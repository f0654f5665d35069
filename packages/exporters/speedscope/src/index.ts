export { speedscope, type SpeedscopeOptions } from "./speedscope.js";
