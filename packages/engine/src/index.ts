export { createEngine, type Engine, type EngineOptions, type RunOptions } from "./engine.js";
export type { DeclaredOption } from "./options.js";
export type { BuiltIn } from "./plugins.js";
