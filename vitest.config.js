import { relative } from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";
import { root, sourceAliases } from "./tools/build/workspace.js";

// These need the corpus or other programs, so they run only when asked for: `--mode corpus`.
const SUITES = ["corpus", "interop", "packaging"];

/** The files outside the packages take longest. Started last, one would leave the other cores idle. */
class LongestFirst extends BaseSequencer {
  async sort(files) {
    const isUnit = ({ moduleId }) => relative(root, moduleId).startsWith("packages");
    return (await super.sort(files)).toSorted((a, b) => isUnit(a) - isUnit(b));
  }
}

export default defineConfig(({ mode }) => {
  const isSuite = SUITES.includes(mode);
  // The npm scripts build first, and Node.js runs built packages faster than Vitest runs sources.
  const isBuilt = isSuite || mode === "built";
  return {
    resolve: { alias: isBuilt ? {} : sourceAliases },
    test: {
      server: { deps: { external: [/\/packages\/.*\/dist\//] } },
      include: [isSuite ? `tests/${mode}/**/*.test.ts` : "**/*.test.{ts,js}"],
      exclude: [
        "**/{node_modules,dist,bundle,assets,out}/**",
        ...(isSuite ? [] : SUITES.map((suite) => `**/${suite}/**`)),
      ],
      // Loading the packages anew for each file would take longer than most files' tests.
      isolate: isSuite,
      // The default leaves a core idle, which is half of a small machine.
      maxWorkers: "100%",
      sequence: { sequencer: LongestFirst },
      // With it, every start of Node.js parses certificates. Only the packaging tests go online.
      env: mode === "packaging" ? {} : { NODE_EXTRA_CA_CERTS: "" },
      // A guard against hangs, not a measure of speed.
      testTimeout: isSuite ? 600_000 : 120_000,
      hookTimeout: 600_000,
    },
  };
});
