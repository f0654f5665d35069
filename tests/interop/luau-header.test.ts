// Luau itself is not at hand, so the header is compiled against our declarations and not run.
import { execFileSync, spawnSync } from "node:child_process";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { luauHeader } from "@profpipe/importer-luau";
import { expect, it } from "vitest";
import { scratchFolder } from "../support/paths.js";
import { tool } from "../support/tools.js";

const cwd = scratchFolder();
const fixtures = join(import.meta.dirname, "fixtures/luau");
const STRICT = ["-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Werror"];

const INTERNAL = ["luaC_dump", "luaG_isnative"];
const PUBLIC = ["lua_incustomexecution", "lua_memorydump"];

it.each([
  [517, "-fexceptions", INTERNAL],
  [647, "-fno-exceptions", INTERNAL],
  [731, "-fno-exceptions", PUBLIC],
  [735, "-fexceptions", PUBLIC],
])("compiles for Luau 0.%i with %s, and calls %j", (release, flag, calls) => {
  const includes = [fixtures, dirname(fileURLToPath(luauHeader))].map((each) => `-I${each}`);
  const args = [...STRICT, flag, ...includes, `-DRELEASE=${release}`, join(fixtures, "host.cpp")];
  const { stderr, status } = spawnSync(tool("g++"), ["-c", ...args], { cwd, encoding: "utf8" });
  expect([stderr, status]).toEqual(["", 0]);

  const needed = String(execFileSync(tool("nm"), ["-u", "--demangle", "host.o"], { cwd }));
  expect([...INTERNAL, ...PUBLIC].filter((name) => needed.includes(`${name}(`))).toEqual(calls);
});
