import { createStackTable } from "@profpipe/core";
import { expect, it } from "vitest";
import { isUserCode } from "./user-code.js";

const table = createStackTable();
const judge = (name: string, file: string) => isUserCode(table.frame({ func: { name, file } }));

it.each([
  ["update", "./game.luau"],
  ["GC", "collector.luau"],
  ["", "ServerScriptService.Main"],
  ["game.World.step", "game/World.hx"],
  ["render", "/home/ann/project/report.jl"],
  ["solve", "/home/ann/.julia/dev/Solver/src/Solver.jl"],
  ["f", "REPL[3]"],
  ["serve", "file:///srv/app/internal/server.js"],
  ["main.handle", "shop/main.go"],
  ["shop/internal/cart.Add", "shop/internal/cart/cart.go"],
  ["go.example.org/shop/runtime.Start", "/srv/shop/runtime/start.go"],
  ["main", "/home/ann/game/src/main.zig"],
  ["step", "/home/ann/engine/src/step.c"],
])("takes %s in %s for the user's", (name, file) => {
  expect(judge(name, file)).toBe(true);
});

it.each([
  ["sort", "[C]"],
  ["GC", "GC"],
  ["useState", "ReplicatedStorage.Packages._Index.roblox_react.react"],
  ["String.split", "std/hl/_std/String.hx"],
  ["hl.types.ArrayObj.push", "hl/types/ArrayObj.hx"],
  ["h2d.Object.draw", "C:\\HaxeToolkit\\haxe\\lib\\heaps\\2,0,0\\h2d\\Object.hx"],
  [".init", "?"],
  ["push!", "./array.jl"],
  ["rand", "/opt/julia/share/julia/stdlib/v1.12/Random/src/Random.jl"],
  ["mul!", "/cache/build/usr/stdlib/v1.10/LinearAlgebra/src/matmul.jl"],
  ["read", "C:\\Users\\ann\\.julia\\packages\\CSV\\a1b2c\\src\\CSV.jl"],
  ["qsort", "/lib/x86_64-linux-gnu/libc.so.6"],
  ["(garbage collector)", ""],
  ["readFileSync", "node:fs"],
  ["scan", "file:///srv/app/node_modules/typescript/lib/tsc.js"],
  ["runtime.mallocgc", "/usr/local/go/src/runtime/malloc.go"],
  ["encoding/json.Unmarshal", "encoding/json/decode.go"],
  ["slices.Sort[go.shape.[]example.org/shop.Item]", "slices/sort.go"],
  ["aeshashbody", "runtime/asm_amd64.s"],
  ["github.com/lib/pq.Open", "github.com/lib/pq@v1.10.9/conn.go"],
  ["alloc", "/opt/zig/lib/std/mem/Allocator.zig"],
  ["alloc", "/opt/env/lib/zig/std/mem/Allocator.zig"],
])("does not take %s in %s", (name, file) => {
  expect(judge(name, file)).toBe(false);
});

it("believes the importer about internal frames and Julia's Base", () => {
  const func = { name: "f", file: "array.jl" };
  expect(isUserCode(table.frame({ func, internal: true }))).toBe(false);
  expect(isUserCode(table.frame({ func, displayPath: "@Base/array.jl" }))).toBe(false);
});
