import type { Runtime } from "@profpipe/core";
import { stableNameBy } from "@profpipe/core/internal";

/** Wally, pesde and Roblox's own scripts. */
const PACKAGES = /(^|[./])(Packages[./]_Index|\.pesde|CorePackages|CoreGui)[./]/;

export const runtime: Runtime = {
  stableName: (name) => stableNameBy(["line"], name),
  isLibrary: (path, { func }) => (path === "GC" && func.name === "GC") || PACKAGES.test(path),
};
