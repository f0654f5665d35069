import { execFileSync } from "node:child_process";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { juliaScript } from "@profpipe/importer-julia";
import { beforeAll, describe, expect, test } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder, textOf } from "../support/paths.js";
import { tool } from "../support/tools.js";

// Julia 1.10's `@timed` has no compile time, so both are read as `@time` reads them.
const SCRIPT = `# Three kinds of cost.
unstable(values) = (sum = 0; for x in values; sum += x; end; sum)
const KEPT = [Ref(i) for i in 1:2_000_000]
garbage() = for i in 1:12; Base.donotdelete([zeros(100) for _ in 1:50_000]); GC.gc(); end
compiling() = for i in 1:12; Base.invokelatest(@eval(x -> sort([(x, $i)]; by = y -> -y[1])), i); end
const VALUES = Any[isodd(i) ? i : 0.5 for i in 1:100_000]
dispatching() = for _ in 1:300; unstable(VALUES); end
@noinline hoard(n) = Base.donotdelete(Vector{UInt16}(undef, n))

garbage(); dispatching(); hoard(1)
for work in (garbage, compiling, dispatching)
    Base.cumulative_compile_timing(true)
    Profpipe.cpu("$work.jlprofile") do
        before = Base.cumulative_compile_time_ns()[1]
        stats = @timed Base.invokelatest(work)
        global shares = (stats.gctime, (Base.cumulative_compile_time_ns()[1] - before) / 1e9) ./ stats.time
    end
    write("$work.txt", join(shares, " "))
end
Profpipe.allocs(() -> foreach(hoard, 1000:1099), "hoard.jlprofile"; sample_rate = 1)
`;

describe.each(["julia", "julia-1.10"])("%s", (julia) => {
  const cwd = scratchFolder();
  const json = (...args) => profpipeJson(args, { cwd });
  beforeAll(() => {
    writeFileSync(join(cwd, "costs.jl"), SCRIPT);
    const flags = ["--startup-file=no", "--gcthreads=1", "--load", fileURLToPath(juliaScript)];
    execFileSync(tool(julia), [...flags, "costs.jl"], { cwd });
  });

  function sharesOf(capture, by) {
    const { rows, total } = json("top", capture, "--where", "thread=1", "--by", by);
    return (name) => (rows.find((row) => row.name === name)?.self ?? 0) / total;
  }
  const timed = (work) =>
    textOf(join(cwd, `${work}.txt`))
      .split(" ")
      .map(Number);

  test("the share of collection is that of @timed", () => {
    const [gc] = timed("garbage");
    expect(gc).toBeGreaterThan(0.3);
    expect(Math.abs(sharesOf("garbage.jlprofile", "state")("gc") - gc)).toBeLessThan(0.12);
  });

  test("the share of compilation is that of @timed, which counts the compiler's collections too", () => {
    const [gc, compilation] = timed("compiling");
    const share = sharesOf("compiling.jlprofile", "state")("compiling");
    expect(compilation).toBeGreaterThan(0.5);
    expect(share).toBeGreaterThan(compilation - gc - 0.12);
    expect(share).toBeLessThan(compilation + 0.12);
  });

  test("runtime dispatch is named, and leads to the line that causes it", () => {
    // The share depends on the processor and its load, but it holds all of Julia's method lookup.
    const share = sharesOf("dispatching.jlprofile", "cost")("runtime dispatch");
    const frames = json("top", "dispatching.jlprofile", "--where", "thread=1", "--internal");
    const lookup = frames.rows.find(({ name }) => name === "jl_lookup_generic_");
    expect(share).toBeGreaterThanOrEqual(Math.max(0.02, lookup.self / frames.total));
    expect(sharesOf("garbage.jlprofile", "cost")("runtime dispatch")).toBeLessThan(0.02);
    const { rows } = json("source", "dispatching.jlprofile", "--where", "cost=runtime dispatch");
    expect(rows.find(({ total }) => total > 0)).toMatchObject({ name: "unstable", line: 2 });
  });

  test("source has the bytes that a line allocates", () => {
    const { stdout, stderr } = profpipe(["source", "hoard.jlprofile", "--json"], { cwd });
    const row = JSON.parse(stdout).rows.find(({ total }) => total > 0);
    expect([stderr, row.text]).toEqual(["", expect.stringContaining("@noinline hoard")]);
    // A hundred vectors of 2-byte numbers, and their headers.
    expect(row.total / (100 * 1049.5 * 2)).toBeCloseTo(1, 0.8);
  });

  test("the summary of a recorded script says that it mostly compiled", () => {
    cpSync(join(root, "tests/pipeline/fixtures/julia/compile.jl"), join(cwd, "compile.jl"));
    const { status, stderr } = profpipe(
      ["record", "--", tool(julia), "--startup-file=no", "compile.jl"],
      { cwd },
    );
    expect(status).toBe(0);
    expect(stderr).toMatch(/In the runtime\n(.*\n){3}.*% +compilation\n/);
  });
});
