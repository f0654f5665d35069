// Puts the library's WebAssembly into a module, since neither Node.js nor every bundler can import it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeGenerated } from "../../../tools/build/generated.js";

const wasm = new URL(import.meta.resolve("gecko-profiler-demangle/index_bg.wasm"));
writeGenerated(join(import.meta.dirname, "src/generated"), {
  "wasm.ts":
    "// Written by generate.js from gecko-profiler-demangle, under the MIT licence in that package.\n" +
    `export const base64: string = "${readFileSync(wasm, "base64")}";\n`,
});
