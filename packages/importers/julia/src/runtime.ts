import type { Runtime } from "@profpipe/core";

const LIBRARIES: readonly RegExp[] = [
  // The files of Base are named from `./`, and the user's from the root.
  /^\.\/(.*\.jl|none)$/,
  /\/(share\/julia|stdlib\/v\d+\.\d+|\.julia\/(packages|juliaup))\//,
  /\/base\/JuliaSyntax\/|\/(Profpipe|record-preload)\.jl$/,
];

export const runtime: Runtime = {
  // #12, #12#13, #sort#4, #main##0, var"#12#13"
  stableName: (name) => (/^#|var"#/.test(name) ? name.replace(/(?<=#)\d+/g, "N") : name),
  isLibrary: (path, { displayPath = "" }) =>
    displayPath.startsWith("@Base/") || LIBRARIES.some((library) => library.test(path)),
};
