// Gives each project the targets that apply to it. `targetDefaults` in nx.json says what they do.
import { existsSync, rmSync } from "node:fs";
import { join, posix } from "node:path";
import { workspaceDataDirectory } from "nx/src/utils/cache-directory";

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

// Nx reuses a file's hash while its time is the same to the second, so it would miss a quick second
// edit, and pass tests that it never ran. Without that record, the next run reads every file.
export function preTasksExecution() {
  rmSync(join(workspaceDataDirectory, "nx_files.nxt"), { force: true });
}
