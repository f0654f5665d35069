import type { Runtime } from "@profpipe/core";

/** print__anon_2381, grow__func_109, Parser__struct_77 */
const SERIAL_NUMBERS = /(?<=__(?:anon|func|struct|enum|union|opaque)_)\d+/g;
const LIBRARY = /^std\/|\/lib\/(zig|std|compiler_rt)\/|\/zig\/p\/|\/zig-pkg\//;

export const runtime: Runtime = {
  stableName: (name) => name.replace(SERIAL_NUMBERS, "N"),
  isLibrary: (path) => path.endsWith(".zig") && LIBRARY.test(path),
};
