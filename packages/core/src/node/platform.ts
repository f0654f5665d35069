// What core takes from Node.js. `web/platform.ts` has the same names for every other host.
export { draftFile, openFileOutput } from "./destination.js";
export { openFile, standardInput } from "./file.js";
export { gunzip } from "./gunzip.js";
export { assertMemoryLeft } from "./memory.js";
export { openSourceRoot } from "./source-root.js";
