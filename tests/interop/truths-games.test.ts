// Stored captures of Luau and HashLink, against what the runtime measured in the same run. Each
// capture has those figures beside it, and its program says how it was made.
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { jsonOf } from "../support/paths.js";

const folder = join(import.meta.dirname, "fixtures/truths");
const cwdOf = (file: string): string =>
  join(folder, file.includes(".proflog") ? "luau" : "hashlink");
const truthOf = (file: string) => jsonOf(join(cwdOf(file), file.replace(/\..*/, ".json")));
const report = (command: string, file: string, ...args: string[]) =>
  profpipeJson([command, file, ...args], { cwd: cwdOf(file) });
const totalOf = (rows, wanted: string): number => rows.find(({ name }) => name === wanted)?.total;
const SECOND = 1e9;

function expectNear(actual: number, truth: number, share = 0.1): void {
  expect(Math.abs(actual - truth), `${actual} against ${truth}`).toBeLessThanOrEqual(truth * share);
}

describe("Luau", () => {
  it.each(["calls-old.proflog.gz", "calls-new.proflog.gz"])(
    "%s has the times of os.clock",
    (file) => {
      const truth = truthOf(file);
      const { rows, total, captures } = report("summary", file);
      expectNear(total, truth.all * SECOND, 0.05);
      for (const name of ["sort", "raycast", "think"])
        expectNear(totalOf(rows, name), truth[name] * SECOND);
      const { counters } = captures[0];
      expectNear(counters.elapsed_ns, truth.elapsed * SECOND, 0.05);
      expect(counters.game_frames).toBe(truth.frames);
      expect(counters.cpu_ns).toBeLessThan(total * 1.02);
    },
  );

  it("marks the line that calls the host's function", () => {
    const { stdout } = profpipe(["source", "calls-new.proflog.gz"], { cwd: cwdOf(".proflog") });
    expect(/> +\d+ +(.*)/.exec(stdout)?.[1]).toBe("raycast(LOAD * 200000)");
  });

  it("does not give the time of an inlined function to its caller", () => {
    const [first] = report("top", "inlined.proflog.gz", "--by", "line").rows;
    expect(first).toMatchObject({ name: "(inlined function)", line: 4 });
    expectNear(first.self, truthOf("inlined.proflog").all * SECOND, 0.05);
  });

  it.each(["garbage-old.proflog.gz", "garbage-new.proflog.gz"])(
    "%s has the bytes of lua_totalbytes",
    (file) => {
      const truth = truthOf(file);
      const { rows, captures } = report("summary", file);
      expect(captures[0].counters.allocated_bytes).toBe(truth.all);
      expectNear(totalOf(rows, "level"), truth.level, 0.01);
      // Three standard deviations of a sample for every 8 KiB.
      expectNear(
        totalOf(rows, "particles"),
        truth.particles,
        3 * Math.sqrt(8192 / truth.particles),
      );

      const timeline = report("timeline", file);
      expect(timeline.rows).toHaveLength(truth.frames);
      expect(timeline).toMatchObject({
        median: null,
        p99: null,
        spikes: [{ labels: { game_frame: 700 } }],
      });
      expectNear(timeline.worst, truth.level + truth.particles / truth.frames, 0.02);
    },
  );

  it("does not call an exact capture an estimate", () => {
    const file = "garbage-exact.proflog.gz";
    const { all, frames } = truthOf(file);
    expect(report("summary", file).total).toBe(all);
    expect(report("timeline", file)).toMatchObject({ median: all / frames, worst: all / frames });
    expect(profpipe([file], { cwd: cwdOf(file) }).stdout).not.toContain("Estimated");
  });
});

describe("HashLink", () => {
  it.each(["frames-old.dump.gz", "frames-new.dump.gz"])("%s has the times of Sys.time", (file) => {
    const truth = truthOf(file);
    const { rows, total, captures } = report("top", file, "--by", "mark");
    const { counters } = captures[0];
    expectNear(total, (truth.physics + truth.ai) * SECOND);
    expectNear(counters.elapsed_ns, (truth.physics + truth.ai) * SECOND);
    expect(counters.game_frames).toBe(truth.frames);
    for (const name of ["physics", "ai"]) expectNear(totalOf(rows, name), truth[name] * SECOND);
    expect(totalOf(rows, "nothing") ?? 0).toBeLessThan(total / 100);
  });

  it.each(["paused.dump.gz", "sleeping.dump.gz"])(
    "%s has the time of the first function after each pause",
    (file) => {
      const { rows } = report("top", file);
      for (const [name, seconds] of Object.entries<number>(truthOf(file)))
        expectNear(totalOf(rows, `$Paused.${name}`), seconds * SECOND);
    },
  );

  it("is incomplete where a sampler without a core missed the work before each pause", () => {
    const { total, captures } = report("summary", "starved.dump.gz");
    const { input, physics } = truthOf("starved.dump");
    expect(total).toBeLessThan(0.9 * (input + physics) * SECOND);
    expect(captures[0].warnings).toContainEqual(
      expect.objectContaining({ code: "starved", incomplete: true }),
    );
  });

  it.each(["garbage-old.dump", "garbage-new.dump", "garbage-wrapped.dump"])(
    "%s has the collector's totals",
    (file) => {
      const { bytes, count } = truthOf(file);
      const { counters } = report("summary", file).captures[0];
      expectNear(counters.allocated_bytes, bytes, 0.001);
      expect(counters.allocated_count).toBe(count - 1);
    },
  );

  it("labels stacks that the tracker cut", () => {
    expect(report("top", "garbage-cut.dump", "--by", "unplaced").rows).toMatchObject([
      { name: "cut stacks" },
    ]);
  });
});

describe("verdicts", () => {
  const statusOf = (file: string, ...args: string[]) =>
    profpipe(["check", file, ...args], { cwd: cwdOf(file) }).status;

  it.each([
    ["calls-old.proflog.gz", "calls-new.proflog.gz"],
    ["garbage-old.proflog.gz", "garbage-new.proflog.gz"],
    ["frames-old.dump.gz", "frames-new.dump.gz"],
    ["garbage-old.dump", "garbage-new.dump"],
  ])("the growth from %s to %s fails, and the way back passes", (old, grown) => {
    const against = (file: string, baseline: string) =>
      statusOf(file, "--baseline", baseline, "--max-growth", "10%");
    expect([against(grown, old), against(old, grown)]).toEqual([1, 0]);
  });

  it.each([
    ["garbage-old.proflog.gz", "all", 0.01, "B"],
    ["garbage-wrapped.dump", "bytes", 0.01, "B"],
    ["calls-old.proflog.gz", "all", 0.05, "s"],
  ])("a budget for %s is held to the runtime's figure", (file, figure, margin, unit) => {
    const budget = (factor: number) => `${(truthOf(file)[figure] * factor).toFixed(3)}${unit}`;
    expect(
      [1 - margin, 1 + margin].map((factor) => statusOf(file, "--max", budget(factor))),
    ).toEqual([1, 0]);
  });

  it.each(["garbage-none.proflog.gz", "garbage-none.dump"])("%s is an exact zero", (file) => {
    expect(statusOf(file, "--max", "0")).toBe(0);
  });
});
