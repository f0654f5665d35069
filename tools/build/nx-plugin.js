// Gives each project the targets that apply to it. `targetDefaults` in nx.json says what they do.
import { existsSync } from "node:fs";
import { join, posix } from "node:path";

function targetsOf(folder) {
  const has = (file) => existsSync(join(folder, file));
  return {
    test: {},
    lint: {},
    ...(has("tsconfig.json") && { typecheck: {} }),
    ...(has("generate.js") && { codegen: {} }),
  };
}

export const createNodesV2 = [
  "{examples,tests,tools,packages/*,packages/*/*}/package.json",
  (manifests, _options, { workspaceRoot }) =>
    manifests.map((manifest) => {
      const folder = posix.dirname(manifest);
      const targets = targetsOf(join(workspaceRoot, folder));
      return [manifest, { projects: { [folder]: { targets } } }];
    }),
];
