// Prints the seconds that one of two workloads takes: few functions, or very many.
import { join } from "node:path";
import ts from "typescript";

const WORK = {
  json() {
    const orders = Array.from({ length: 2000 }, (_, id) => ({ id, total: (id * 7919) % 1000 }));
    for (let round = 0; round < 2000; round++) {
      JSON.parse(JSON.stringify(orders)).sort((a, b) => a.total - b.total);
    }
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
