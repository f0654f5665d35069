export { type DeclaredOption, viewOptions } from "./options.js";
export { createPreset, type Preset, type RunOptions } from "./preset.js";
