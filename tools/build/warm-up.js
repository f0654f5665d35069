// Runs a bundle's everyday path once, and saves the bytecode for later starts.
// Usage: node warm-up.js BUNDLE
import { createRequire } from "node:module";
import { join } from "node:path";
import { root } from "./workspace.js";

const { loadProgram } = createRequire(import.meta.url)(
  join(root, "packages/cli/bin/load-program.js"),
);

const { program, saveBytecode } = loadProgram(process.argv[2]);
for (const command of ["top", "summary"]) {
  process.exitCode ||= await program.run([command, join(root, "examples/captures/profile.out")]);
}
saveBytecode();
