// The TypeScript compiler checks a small program. With an argument, reading its files costs that
// many more steps, as a regression in a compiler host would.
const ts = require("typescript");

const steps = Number(process.argv[2] ?? 0);
const [kind, size] = process.argv.slice(3);

function planted(text) {
  let hash = 0;
  for (let i = 0; i < steps; i++) {
    if (kind === "allocations") globalThis.kept = { hash, i, text };
    else hash = (Math.imul(hash, 31) + text.charCodeAt(i % text.length)) | 0;
  }
  return hash;
}

/** With `builtin`, the steps are the names of a list that has taken the place of a set. */
const list = Array.from({ length: kind === "builtin" ? steps : 0 }, (_, i) => `name${i}`);
const set = new Set(list);
function isListed(name) {
  return kind === "builtin" ? list.includes(name) : set.has(name);
}

const skipLibCheck = size === "small";
const options = { noEmit: true, strict: true, lib: ["lib.es5.d.ts"], types: [], skipLibCheck };
const host = ts.createCompilerHost(options);
const { readFile } = host;
host.readFile = (name) => {
  if (name !== "main.ts") return readFile(name);
  const text = "const sizes: number[] = Object.keys(Math).map((name) => name.length);";
  if (kind !== "builtin") globalThis.hash = planted(text);
  for (let i = 0; i < 2000; i++) globalThis.found = isListed("main");
  return text;
};
process.exitCode = ts.getPreEmitDiagnostics(ts.createProgram(["main.ts"], options, host)).length;
