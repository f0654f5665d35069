import type { Runtime } from "@profpipe/core";
import { stableNameBy } from "@profpipe/core/internal";
import { aboutTypes, heapClass } from "./types.js";

const LIBRARIES: readonly RegExp[] = [
  // The files of Base are named from `./`, and the user's from the root.
  /^\.\/(.*\.jl|none)$/,
  /\/(share\/julia|stdlib\/v\d+\.\d+|\.julia\/(packages|juliaup))\//,
  /\/base\/JuliaSyntax\/|\/(Profpipe|record-(preload|heap|memory))\.jl$/,
];

export const runtime: Runtime = {
  stableName: (name) => stableNameBy(["julia"], name),
  heapClass,
  aboutTypes,
  aboutWaits:
    "To see where its tasks wait, record it with `profpipe record --waits` on Julia 1.12.",
  isLibrary: (path, { displayPath = "" }) =>
    displayPath.startsWith("@Base/") || LIBRARIES.some((library) => library.test(path)),
};
