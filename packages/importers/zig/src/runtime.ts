import type { Runtime } from "@profpipe/core";
import { stableNameBy } from "@profpipe/core/internal";

const LIBRARY = /^std\/|\/lib\/(zig|std|compiler_rt)\/|\/zig\/p\/|\/zig-pkg\//;

export const runtime: Runtime = {
  stableName: (name) => stableNameBy(["zig"], name),
  isLibrary: (path) => path.endsWith(".zig") && LIBRARY.test(path),
};
