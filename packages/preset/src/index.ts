export { parseOption, viewOptions } from "./options.js";
export { createPreset, type DeclaredOption, type Preset, type RunOptions } from "./preset.js";
