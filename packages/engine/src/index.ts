export { createEngine, type Engine, type EngineOptions, type RunOptions } from "./engine.js";
export { type DeclaredOption, viewOptions } from "./options.js";
