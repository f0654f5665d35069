import type { Runtime } from "@profpipe/core";

const LIBRARY = /^(hl|haxe|sys)\/|(^|\/)(std|\.?haxelib|haxe\/lib|haxe_libraries)\//;

export const runtime: Runtime = {
  stableName(name) {
    // A closure is `World.~step.0` or `fun$12`, and a frame of a C backtrace ends in its address.
    if (/(^|\.)~/.test(name)) return name.replace(/(?<=\.)\d+$/, "N");
    return name.replace(/(?<=\bfun\$)\d+\b|(?<= \[)0x[\da-f]+(?=\]$)/g, "N");
  },
  isLibrary: (path) => path.endsWith(".hx") && LIBRARY.test(path),
};
