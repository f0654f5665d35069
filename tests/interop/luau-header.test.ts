// Luau itself is not at hand, so the header is compiled against our declarations, and only its
// allocation sampler is run, on a stand-in.
import { execFileSync, spawnSync } from "node:child_process";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { luauHeader } from "@profpipe/importer-luau";
import { expect, it } from "vitest";
import { profpipeJson } from "../support/cli.js";
import { scratchFolder } from "../support/paths.js";
import { tool } from "../support/tools.js";

const cwd = scratchFolder();
const fixtures = join(import.meta.dirname, "fixtures/luau");
const STRICT = ["-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Werror"];

const includes = [fixtures, dirname(fileURLToPath(luauHeader))].map((each) => `-I${each}`);

function compile(program: string, ...flags: string[]) {
  const args = [...STRICT, ...includes, ...flags, join(fixtures, program)];
  const { stderr, status } = spawnSync(tool("g++"), args, { cwd, encoding: "utf8" });
  expect([stderr, status]).toEqual(["", 0]);
}

const INTERNAL = ["luaC_dump", "luaG_isnative"];
const PUBLIC = ["lua_incustomexecution", "lua_memorydump"];

it.each([
  [517, "-fexceptions", INTERNAL],
  [647, "-fno-exceptions", INTERNAL],
  [731, "-fno-exceptions", PUBLIC],
  [735, "-fexceptions", PUBLIC],
])("compiles for Luau 0.%i with %s, and calls %j", (release, flag, calls) => {
  compile("host.cpp", "-c", flag, `-DRELEASE=${release}`);
  const needed = String(execFileSync(tool("nm"), ["-u", "--demangle", "host.o"], { cwd }));
  expect([...INTERNAL, ...PUBLIC].filter((name) => needed.includes(`${name}(`))).toEqual(calls);
});

const [STATE, BLOCK] = ["-DDESTRUCTOR_HAS_STATE", "-DONALLOCATE_HAS_BLOCK"];

it("compiles for the Luau after 0.735", () => {
  compile("host.cpp", "-c", "-DRELEASE=735", STATE, BLOCK);
});

it.each([[[]], [[STATE]], [[BLOCK]], [[STATE, BLOCK]]])(
  "counts allocations, calls the host and stops at lua_close with %j",
  (changes) => {
    compile("stand-in.cpp", "-o", "stand-in", "-DRELEASE=735", ...changes);
    const heard = execFileSync(join(cwd, "stand-in"), { cwd, encoding: "utf8" });
    const rest = changes.includes(BLOCK) ? " 1 3 7 9" : "";
    expect(heard).toBe(`0 100${rest}\n64 128${rest}\n128 32${rest}\n`);
    expect(profpipeJson(["top", "stand-in.proflog"], { cwd }).total).toBe(100 + 64);
  },
);
