// Julia's leaks with their sites, and its boxes.
import { expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { scratchFolder } from "../support/paths.js";
import { folderWith } from "../support/recording.js";
import { tool } from "../support/tools.js";

function record(flags: string[], code: string) {
  const cwd = folderWith(scratchFolder(), { "app.jl": code });
  const julia = [tool("julia"), "--startup-file=no", "app.jl"];
  const { status, stderr, stdout } = profpipe(["record", ...flags, "-o", "out", "--", ...julia], {
    cwd,
  });
  expect(status, stderr).toBe(0);
  return { stdout, stderr, json: (...args) => profpipeJson(args, { cwd }) };
}

it("infers the line of a leak from its type and size", () => {
  const { json } = record(
    ["--heap", "--allocations"],
    `mutable struct Order; id::Int; total::Float64; end
    mutable struct Draft; id::Int; total::Float64; end
    const AUDIT = Order[]
    @noinline describe(i) = Order(i, 1.5)
    @noinline sketch(i) = Draft(i, 1.5)
    while !isfile("out/0001.heapsnapshot"); sleep(0.5); end
    fill_up() = for i in 1:50_000; push!(AUDIT, describe(i)); Base.donotdelete(sketch(i)); end
    fill_up()`,
  );
  const [{ path, allocatedAt }] = json("leaks", "out").rows;
  expect(path).toBe("Main.AUDIT");
  expect(allocatedAt[0]).toMatchObject({ name: "describe", line: 4, inferred: true });
  expect(allocatedAt.map(({ name }) => name)).not.toContain("sketch");
});

it("explains a line of boxes, and has the heap over time", () => {
  const { stdout, stderr, json } = record(
    ["--allocations", "--sample-rate", "0.01"],
    `scale = 1.5
    function total(n)
        sum = 0.0
        for i in 1:n; sum += scale * i; end
        return sum
    end
    total(3_000_000)
    const KEPT = ones(UInt8, 4 << 20)
    GC.gc(); print(Base.gc_live_bytes())`,
  );
  expect(stderr).toMatch(/Most of what \S*app\.jl:4 allocates is boxed numbers/);
  expect(Math.abs(json("timeline", "out", "-m", "heap").last / Number(stdout) - 1)).toBeLessThan(
    0.1,
  );
});
