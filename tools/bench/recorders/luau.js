// `flags.luau` is a folder in which Luau's sources were built, with CMake, in place or in `build`.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { luauHeader } from "@profpipe/importer-luau";
import { profpipe } from "../measure.js";

const script = join(import.meta.dirname, "luau-work.luau");

function builtIn(luau) {
  const built = [resolve(luau), resolve(luau, "build")].find((folder) =>
    existsSync(join(folder, "libLuau.VM.a")),
  );
  if (!built) throw new Error(`there is no libLuau.VM.a in ${luau} or in its build folder`);
  return built;
}

function compileHost(luau, folder) {
  const host = join(folder, "luau-host");
  if (existsSync(host)) return host;
  const built = builtIn(luau);
  // Users come before what they use, and older releases lack some of these.
  const libraries = ["VM", "Compiler", "Bytecode", "Ast", "Common"]
    .map((name) => `libLuau.${name}.a`)
    .filter((name) => readdirSync(built).includes(name));
  const includes = [
    dirname(fileURLToPath(luauHeader)),
    join(luau, "VM/include"),
    join(luau, "Compiler/include"),
  ];
  execFileSync("c++", [
    ...["-std=c++17", "-O2", "-pthread", "-o", host],
    ...includes.map((include) => `-I${include}`),
    join(import.meta.dirname, "luau-host.cpp"),
    ...libraries.map((name) => join(built, name)),
  ]);
  return host;
}

const samplerCase = (kind) => ({
  name: `record-luau-${kind}`,
  needs: "luau",
  prepare(flags, folder) {
    const plain = [compileHost(flags.luau, folder), script];
    return { plain, recorded: [...plain, kind, join(folder, `${kind}.proflog`)] };
  },
});

export const cases = [
  samplerCase("cpu"),
  samplerCase("allocations"),
  {
    name: "record-luau-command",
    needs: "luau",
    prepare(flags, folder) {
      const plain = [join(builtIn(flags.luau), "luau"), script];
      return {
        plain,
        recorded: profpipe("record", "-o", join(folder, "luau.out"), "--", ...plain),
      };
    },
  },
];
