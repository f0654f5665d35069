import type { Runtime } from "@profpipe/core";

/** Wally, pesde and Roblox's own scripts. */
const PACKAGES = /(^|[./])(Packages[./]_Index|\.pesde|CorePackages|CoreGui)[./]/;

export const runtime: Runtime = {
  // A heap names a closure by its line: `onTick (game.lua:12)`.
  stableName: (name) => name.replace(/(?<=:)\d+(?=\))/g, "N"),
  isLibrary: (path, { func }) => (path === "GC" && func.name === "GC") || PACKAGES.test(path),
};
