import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bin, profpipe, profpipeJson } from "../support/cli.js";
import { scratchFolder } from "../support/paths.js";
import { tool } from "../support/tools.js";

const folder = join(scratchFolder(), 'odd $name "here"');
mkdirSync(folder);

const PLANTED = `
@noinline function hot(n)
    sum = 0.0
    for i in 1:n; sum += sqrt(abs(sin(i))); end
    return sum
end
@noinline hoard(n) = Base.donotdelete(Vector{UInt16}(undef, n))
`;

/** The arguments that record a script, and the capture that they make. */
function recording(name: string, code: string, flags: string[], juliaFlags: string[] = []) {
  const script = join(folder, `${name}.jl`);
  const capture = join(folder, `${name}.jlprofile`);
  writeFileSync(script, PLANTED + code);
  const julia = [tool("julia"), "--startup-file=no", ...juliaFlags, script];
  return { args: ["record", ...flags, "-o", capture, "--", ...julia], capture };
}

const rowOf = (capture: string, name: string) =>
  profpipeJson(["top", capture]).rows.find((row) => row.name === name);

test("finds a hot function, and leaves flags, arguments, streams and Main alone", () => {
  const code = `
    println(ARGS, " ", Threads.nthreads(), " ", basename(PROGRAM_FILE), " ", readline())
    println(isdefined(Main, :Profile), " ", any(startswith("PROFPIPE_JULIA"), keys(ENV)))
    println(stderr, "on stderr")
    Base.donotdelete(hot(100_000_000))`;
  const { args, capture } = recording("cpu", code, ["--frequency", "500"], ["-t", "2"]);
  const { status, stdout, stderr } = profpipe([...args, "a b", "--load"], { input: "typed\n" });
  expect(status).toBe(0);
  expect(stdout).toContain('["a b", "--load"] 2 cpu.jl typed\nfalse false\n');
  expect(stderr).toContain("on stderr");

  const top = ["top", capture, "--own", "--where", "state=running"];
  const samples = profpipeJson(top);
  expect(samples.rows.find((row) => row.file?.endsWith("cpu.jl")).name).toBe("hot");
  expect(samples.origins[0].period).toEqual({ value: 2_000_000, unit: "nanoseconds" });
  // A sampler that falls behind makes each sample stand for more.
  const { total, captures } = profpipeJson([...top, "--metric", "time"]);
  const most = Math.max(samples.total * 2_000_000, captures[0].counters.cpu_ns);
  expect(total).toBeGreaterThanOrEqual(samples.total * 2_000_000);
  expect(Math.round(total)).toBeLessThanOrEqual(most);
});

test.each([
  ["ends", "", 0],
  ["throws", 'error("planned")', 1],
  ["exits", "exit(7)", 7],
])("finds an allocation when the script %s", (name, ending, expected) => {
  const code = `foreach(_ -> hoard(50_000), 1:2000)\n${ending}`;
  const { args, capture } = recording(name, code, ["--allocations", "--sample-rate", "0.05"]);
  expect(profpipe(args).status).toBe(expected);
  const [largest] = profpipeJson(["top", capture, "--own"]).rows;
  expect(largest.name).toBe("hoard");
});

test("records the main process of a script that has workers", () => {
  const code = `
    println(nprocs(), " ", basename(PROGRAM_FILE), " ", ARGS)
    @everywhere workers() let start = ccall(:clock, Clong, ())
        while ccall(:clock, Clong, ()) < start + 200_000; end
    end
    Base.donotdelete(hot(30_000_000))`;
  const { args, capture } = recording("workers", code, [], ["-p", "1"]);
  const { status, stdout } = profpipe([...args, "x"]);
  expect(status).toBe(0);
  expect(stdout).toContain('2 workers.jl ["x"]\n');
  const [{ counters }] = profpipeJson(["top", capture]).captures;
  expect(counters.other_programs_ns).toBeGreaterThan(150e6);
  expect(rowOf(capture, "hot").total).toBeGreaterThan(0);
});

test.each([
  ["SIGINT", []],
  ["SIGTERM", ["--allocations", "--sample-rate", "0.01"]],
])("keeps the capture on %s", async (signal, flags) => {
  // The signal is to find the script in its own code: Julia's runtime is not safe against one.
  const code = `
    function main()
        foreach(_ -> hoard(10), 1:10_000)
        Base.donotdelete(hot(30_000_000))
        ccall(:write, Cssize_t, (Cint, Cstring, Csize_t), 1, "ready", 5)
        while true; Base.donotdelete(hot(1000)); end
    end
    main()`;
  const { args, capture } = recording(signal, code, flags);
  const child = spawn(process.execPath, [bin, ...args], { stdio: ["ignore", "pipe", "ignore"] });
  await once(child.stdout, "data");
  child.kill(signal);
  const [status, endedBy] = await once(child, "close");
  expect(endedBy ?? { 130: "SIGINT", 143: "SIGTERM" }[status]).toBe(signal);
  expect(rowOf(capture, flags.length > 0 ? "hoard" : "hot").total).toBeGreaterThan(0);
});

test("keeps the capture of a script that removes its folder, and replaces it the next time", () => {
  mkdirSync(join(folder, "dist"));
  const code = "Base.donotdelete(hot(30_000_000)); rm(@__DIR__; recursive = true)";
  for (const flags of [[], ["--frequency", "500"]]) {
    const { args, capture } = recording("dist/build", code, flags);
    expect(profpipe(args).status).toBe(0);
    expect(rowOf(capture, "hot").total).toBeGreaterThan(0);
  }
});

test("keeps heap dumps whose folder is removed, each with the program's own memory", () => {
  const code = `
    while !isfile(joinpath(ARGS[1], "0001.heapsnapshot")); sleep(0.01); end
    rm(ARGS[1]; recursive = true, force = true)
    const KEPT = ones(UInt8, 30 << 20)
    fill!(unsafe_wrap(Array, Ptr{UInt8}(Libc.malloc(100 << 20)), 100 << 20), 1)`;
  const { args, capture } = recording("heaps", code, ["--heap", "--every", "60min"]);
  const { status, stderr } = profpipe([...args, capture]);
  expect(status, stderr).toBe(0);
  expect(readdirSync(capture)).toEqual(["0001.heapsnapshot", "0002.heapsnapshot"]);

  const [first, last] = readdirSync(capture).map((name) => {
    const head = readFileSync(join(capture, name)).toString("utf8", 0, 200);
    return JSON.parse(/^\{"snapshot":\{"profpipe":.*?"totals":(.*?\})/.exec(head)[1]);
  });
  const grown = (total) => (last[total] - first[total]) / 2 ** 20;
  expect(Math.abs(grown("heap") - 30)).toBeLessThan(5);
  expect(Math.abs(grown("resident") - 130)).toBeLessThan(25);
});

test("keeps what a script did until its time limit, and no check passes on that", () => {
  const code = "main() = while true; Base.donotdelete(hot(1000)); end; main()";
  const { args, capture } = recording("endless", code, ["--timeout", "40s", "--frequency", "50"]);
  expect(profpipe(args)).toMatchObject({ status: 124, stderr: expect.stringContaining("hot") });
  const { status, stderr } = profpipe(["check", capture, "--partial", "--max", "1000000"]);
  expect([status, stderr]).toEqual([2, expect.stringContaining("cut short")]);
});
