import { expect, test } from "vitest";
import { aboutTypes, heapClass } from "./types.js";

const rows = (...all) =>
  all.map(([line, type, self]) => ({ name: "f", file: "a.jl", line, labels: { type }, self }));

test("names the lines that boxes dominate", () => {
  const notes = aboutTypes(
    rows(
      [1, "Core.Box", 30],
      [1, "String", 5],
      [2, "Float64", 20],
      [2, "Int64", 10],
      [3, "Int64", 10],
      [3, "String", 25],
    ),
  );
  expect(notes).toEqual([
    expect.stringMatching(/^Most of what a\.jl:1 allocates is Core\.Box: /),
    expect.stringMatching(/^Most of what a\.jl:2 allocates is boxed numbers: /),
  ]);
});

test("explains buffers, and passes over a line that hardly allocates", () => {
  expect(aboutTypes(rows([1, "Core.Box", 1], [2, "Profile.Allocs.BufferType", 99]))).toEqual([
    expect.stringMatching(/^Profile\.Allocs\.BufferType \(99.*memory of arrays/),
  ]);
});

test.each([
  ["Order", "Main.Order"],
  ["Dict{Int64, Vector{Float64}}", "Base.Dict{Int64, Array{Float64, 1}}"],
  ["Profile.Allocs.BufferType", "<malloc>"],
])("%s in a profile is %s in a dump", (allocated, dumped) => {
  expect(heapClass(allocated)).toBe(heapClass(dumped));
  expect(heapClass(allocated)).not.toBe(heapClass("Main.Other"));
});
