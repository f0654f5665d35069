import type { Runtime } from "@profpipe/core";
import { stableNameBy } from "@profpipe/core/internal";

const LIBRARY = /^(hl|haxe|sys)\/|(^|\/)(std|\.?haxelib|haxe\/lib|haxe_libraries)\//;

export const runtime: Runtime = {
  stableName: (name) => stableNameBy(["backtrace", "haxe", "lambda"], name),
  isLibrary: (path) => path.endsWith(".hx") && LIBRARY.test(path),
};
