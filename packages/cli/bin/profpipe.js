#!/usr/bin/env node
import module from "node:module";

// Node.js 22 and later keep compiled code between runs, apart for each release.
module.enableCompileCache?.();
const { run } = await import("../bundle/lib/index.js");
process.exitCode = await run(process.argv.slice(2));
