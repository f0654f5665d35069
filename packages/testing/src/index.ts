export { emit, parseStack, samples } from "./events.js";
export { stackText, weightsOf } from "./weights.js";
