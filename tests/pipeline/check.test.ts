import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { read } from "@profpipe/core";
import { luau } from "@profpipe/importer-luau";
import { assertPassed, budget } from "@profpipe/reducer-budget";
import { lastValueFrom } from "rxjs";
import { describe, expect, it } from "vitest";
import { profpipe } from "../support/cli.js";
import { scratchFolder, writerIn } from "../support/paths.js";

const folder = scratchFolder();
const file = writerIn(folder);

// Luau's profiles: microseconds, then frames from the innermost.
const before = file(
  "before.out",
  "3000 g.luau,draw,5;g.luau,main,1\n1000 g.luau,plan,9;g.luau,main,1\n",
);
const after = file(
  "after.out",
  "3000 g.luau,draw,7;g.luau,main,3\n1400 g.luau,plan,11;g.luau,main,3\n",
);
const cut = file("cut.out", "3000 g.luau,draw,7;g.luau,main,3\n1400 g.luau,plan,11;g.lu");
const check = (...args: string[]) => profpipe(["check", ...args]);

describe("the exit status", () => {
  it.each([
    [0, ["--max", "4.4ms"], /^pass {2}time: total is 4\.40 ms/],
    [1, ["--max", "4ms"], /^FAIL {2}time: total .* by 400 µs\n +3\.00 ms {2}draw {2}g\.luau:7\n/],
    [0, ["--max", "plan=1ms", "--per", "2:frame"], /is 700 µs[^]*Per frame/],
    [1, ["--max", "1s", "--max", "(?=plan)=1ms"], /^pass.*\nFAIL/],
    [0, ["--max", "4ms", "--warn-only"], /^FAIL/],
    [1, ["--max", "plna=1s", "--warn-only"], /matches no function or file/],
    [0, ["--baseline", before, "--max-growth", "10%"], /grew by 400 µs \(10\.0%\)/],
    [1, ["--baseline", before, "--max-growth", "5%"], /\n +\+400 µs {2}plan {2}g\.luau\n$/],
    [0, ["--baseline", before, "--min-delta", "1ms"], /^pass/],
    [1, ["--baseline", before, "--max-growth", "10%", "--each-row"], /but 1 grew more/],
  ])("is %i with %j", (status, flags, output) => {
    expect(check(after, ...flags)).toMatchObject({ status, stdout: expect.stringMatching(output) });
  });

  it.each([
    ["no rule", [after], "nothing to check"],
    ["another unit", [after, "--max", "50MiB"], 'does not suit the metric "time"'],
    ["growth without a baseline", [after, "--max-growth", "5%"], "need a baseline"],
    ["a missing baseline", [after, "--baseline", join(folder, "none.json")], "none.json"],
    ["a truncated capture", [cut, "--max", "1s"], "cut.out"],
    ["a partial capture", [cut, "--max", "1s", "--partial"], "cut short"],
    ["a partial baseline", [after, "--baseline", cut, "--partial"], "cut short"],
    ["filters that leave nothing", [after, "--max", "1s", "--focus", "plna"], "leave no event"],
  ])("is 2 for %s, even with --warn-only", (_, args, words) => {
    expect(check(...args, "--warn-only")).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringContaining(words),
    });
  });
});

describe("a saved baseline", () => {
  function save(name: string, ...flags: string[]) {
    expect(check(before, "--save-baseline", join(folder, name), ...flags).status).toBe(0);
    return join(folder, name);
  }

  it("gives the verdict of its capture, in UTF-16 too", () => {
    const saved = save("same.json");
    const wide = file("wide.json", Buffer.from(`\uFEFF${readFileSync(saved, "utf8")}`, "utf16le"));
    const expected = check(after, "--baseline", before);
    expect(check(after, "--baseline", saved)).toEqual(expected);
    expect(check(after, "--baseline", wide)).toEqual(expected);
  });

  it("needs the same filters, but not their order or the count of --per", () => {
    const saved = save("filtered.json", "--hide", "draw", "--hide", "plan", "--per", "10:frame");
    const against = (...flags: string[]) => check(after, "--baseline", saved, ...flags);
    expect(against("--per", "11:frame", "--hide", "plan", "--hide", "draw").status).toBe(0);
    expect(against("--per", "11:frame")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("--hide draw"),
    });
  });

  it("is replaced only by a run that passes", () => {
    const saved = save("ratchet.json");
    const original = readFileSync(saved, "utf8");
    expect(check(after, "--baseline", saved, "--save-baseline", saved).status).toBe(1);
    expect(check(after, "--baseline", saved, "-o", saved).status).toBe(2);
    expect(readFileSync(saved, "utf8")).toBe(original);
    expect(
      check(after, "--baseline", saved, "--max-growth", "20%", "--save-baseline", saved).status,
    ).toBe(0);
    expect(readFileSync(saved, "utf8")).toContain('"total": 4400000');
  });

  it("never replaces a capture, and is not made from part of one", () => {
    expect(check(after, "--save-baseline", after).status).toBe(2);
    expect(
      check(after, "--baseline", before, "--max-growth", "20%", "--save-baseline", before).status,
    ).toBe(2);
    expect(check(cut, "--partial", "--save-baseline", join(folder, "part.json")).status).toBe(2);
    expect(existsSync(join(folder, "part.json"))).toBe(false);
  });
});

it("writes Markdown in which names stay text, and still says why it failed", () => {
  const odd = file("odd.folded", "main;<img>a|`b` 10\nmain 1\n");
  const summary = join(folder, "summary.md");
  expect(check(odd, "--max", "1", "--max", "<b>|img=1", "-o", summary)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("FAIL"),
  });
  const markdown = readFileSync(summary, "utf8");
  expect(markdown).toContain("| `` <img>a\\|`b` `` |");
  expect(markdown).toContain('#### "&lt;b&gt;\\|img" is 10');
});

it("can be called from a test, where it knows of a partial read", async () => {
  const judge = (path: string) =>
    lastValueFrom(read(path, luau(), { partial: true }).pipe(budget({ max: "4ms" })));
  await expect(judge(before).then(assertPassed)).resolves.toBeUndefined();
  await expect(judge(after).then(assertPassed)).rejects.toThrow("over its budget");
  await expect(judge(cut)).rejects.toMatchObject({ code: "truncated" });
});
