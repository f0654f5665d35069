export { command } from "./top.js";
