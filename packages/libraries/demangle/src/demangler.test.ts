import { expect, it } from "vitest";
import { demangler } from "./index.js";

// The C++ names are those of `c++filt --no-params`.
it.each([
  ["_Z4betav", "beta"],
  ["__Z4betav", "beta"],
  ["_ZN4game5World4stepEf", "game::World::step"],
  ["_ZNK3FooclEi", "Foo::operator()"],
  ["_ZN3FooltERKS_", "Foo::operator<"],
  ["_ZN12_GLOBAL__N_13barEv.cold", "(anonymous namespace)::bar"],
  ["_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector<int, std::allocator<int> >::push_back"],
  ["_Znwm@plt", "operator new@plt"],
  ["_ZdlPv", "operator delete"],
  ["_ZN4shop5price17h05af221e174051e9E", "shop::price"],
  ["_RNvNtCs8K9WJNlS7Dz_4shop4cart5total", "shop::cart::total"],
])("%s is %s", async (name, readable) => {
  expect((await demangler())(name)).toBe(readable);
});

it.each(["main", "_start", "_Zone", "_Z9short", "_RINGS", "f(int)", `_ZN${"P".repeat(100_000)}`])(
  "leaves other names alone: %#",
  async (name) => {
    expect((await demangler())(name)).toBe(name);
  },
);
