export { type DeclaredOption, viewOptions } from "./options.js";
export { createPreset, type Preset, type PresetOptions, type RunOptions } from "./preset.js";
