// Prints the seconds that a workload takes: one with few functions, or with very many.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";

const WORK = {
  json() {
    const orders = Array.from({ length: 2000 }, (_, id) => ({ id, total: (id * 7919) % 1000 }));
    for (let round = 0; round < 2000; round++) {
      JSON.parse(JSON.stringify(orders)).sort((a, b) => a.total - b.total);
    }
  },
  parse() {
    const text = readFileSync(join(ts.getDefaultLibFilePath({}), "../lib.dom.d.ts"), "utf8");
    for (let round = 0; round < 2; round++)
      ts.createSourceFile("dom.d.ts", text, ts.ScriptTarget.Latest);
  },
  tsc() {
    const entry = join(import.meta.dirname, "../../../packages/core/src/index.ts");
    const options = { strict: true, module: ts.ModuleKind.NodeNext, types: ["node"] };
    ts.getPreEmitDiagnostics(ts.createProgram([entry], options));
  },
};

const start = performance.now();
WORK[process.argv[2]]();
console.log((performance.now() - start) / 1000);
