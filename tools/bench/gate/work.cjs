// The TypeScript compiler checks a small program. With an argument, reading its files costs that
// many more steps, as a regression in a compiler host would.
const ts = require("typescript");

const steps = Number(process.argv[2] ?? 0);
const allocates = process.argv[3] === "allocations";

function planted(text) {
  let hash = 0;
  for (let i = 0; i < steps; i++) {
    if (allocates) globalThis.kept = { hash, i, text };
    else hash = (Math.imul(hash, 31) + text.charCodeAt(i % text.length)) | 0;
  }
  return hash;
}

const options = { noEmit: true, strict: true, lib: ["lib.es5.d.ts"], types: [] };
const host = ts.createCompilerHost(options);
const { readFile } = host;
host.readFile = (name) => {
  if (name !== "main.ts") return readFile(name);
  const text = "const sizes: number[] = Object.keys(Math).map((name) => name.length);";
  globalThis.hash = planted(text);
  return text;
};
process.exitCode = ts.getPreEmitDiagnostics(ts.createProgram(["main.ts"], options, host)).length;
