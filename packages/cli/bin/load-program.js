const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { Script } = require("node:vm");

/**
 * Loads the bundle with the bytecode that the build saved, which halves the time to start. V8
 * ignores bytecode from another version of itself, and compiles as usual.
 */
exports.loadProgram = function loadProgram(bundle) {
  const filename = join(bundle, "lib/program.cjs");
  const bytecode = join(bundle, "lib/program.bytecode");
  const script = new Script(
    `(function (module, require, __filename) {${readFileSync(filename, "utf8")}\n})`,
    { filename, cachedData: existsSync(bytecode) ? readFileSync(bytecode) : undefined },
  );
  const loaded = { exports: {} };
  script.runInThisContext()(loaded, require, filename);
  return {
    program: loaded.exports,
    /** Saves the functions that have run so far. */
    saveBytecode: () => writeFileSync(bytecode, script.createCachedData()),
  };
};
