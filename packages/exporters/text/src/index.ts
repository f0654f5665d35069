export { markdown } from "./markdown.js";
export { text, type TextOptions } from "./text.js";
