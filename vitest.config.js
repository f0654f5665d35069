import { relative } from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";
import { root, sourceAliases } from "./tools/build/workspace.js";

// These need the corpus or other programs, so they run only when asked for: `--mode corpus`.
const SUITES = ["corpus", "interop", "packaging"];

/** These take longest, which Vitest cannot tell from their size. */
const SLOW =
  /interop\/(assert|memory-|record-|truths-(node|julia|heap)|leaks|heap|julia-|store-corpus|viewer-walk|clickhouse)|noise-simulation|heap-strings|secrets/;

/** A long file that starts last leaves the other cores idle. The packages' own files are the shortest. */
class LongestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) =>
      relative(root, moduleId).startsWith("packages") ? 2 : SLOW.test(moduleId) ? 0 : 1;
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig(({ mode }) => {
  const isSuite = SUITES.includes(mode);
  // For these modes Nx builds first, and Node.js runs built packages faster than Vitest runs sources.
  const isBuilt = isSuite || mode === "built";
  return {
    resolve: { alias: isBuilt ? {} : sourceAliases },
    test: {
      server: { deps: { external: [/\/packages\/.*\/dist\//] } },
      include: [isSuite ? `tests/${mode}/**/*.test.ts` : "**/*.test.{ts,js}"],
      globalSetup: mode === "packaging" ? "tests/packaging/pack.ts" : [],
      exclude: [
        "**/{node_modules,dist,bundle,assets,out}/**",
        ...(isSuite ? [] : SUITES.map((suite) => `**/${suite}/**`)),
      ],
      // Loading the packages anew for each file would take longer than most files' tests.
      isolate: isSuite,
      // The default leaves a core idle, which is half of a small machine.
      maxWorkers: "100%",
      sequence: { sequencer: LongestFirst },
      env: {
        // Nx turns colours on for all that a task starts, and tests read what programs print.
        FORCE_COLOR: "0",
        // Tests leave the developer's cache alone.
        PROFPIPE_CACHE: "off",
        // With it, every start of Node.js parses certificates. Only the packaging tests go online.
        ...(mode !== "packaging" && { NODE_EXTRA_CA_CERTS: "" }),
      },
      // A guard against hangs, not a measure of speed.
      testTimeout: isSuite ? 600_000 : 120_000,
      hookTimeout: 600_000,
    },
  };
});
