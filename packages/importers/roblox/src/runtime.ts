import type { Runtime } from "@profpipe/core";

/** Wally's and pesde's packages, and Roblox's own scripts and plugins. */
const LIBRARY = /(^|[./])(Packages[./]_Index|\.pesde|CorePackages|CoreGui)[./]|^builtin_/;

export const runtime: Runtime = {
  // A heap names a function by its line: `onTick:12`.
  stableName: (name) => name.replace(/(?<=:)\d+\b/g, "N"),
  isLibrary: (path) => LIBRARY.test(path),
};
