// `check` passes only on data that was wholly read and that answers the question asked.
import { spawnSync } from "node:child_process";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { read, toBytes } from "@profpipe/core";
import { json } from "@profpipe/exporter-json";
import { text } from "@profpipe/exporter-text";
import { foldedImporter } from "@profpipe/importer-folded";
import { luauCpu } from "@profpipe/importer-luau";
import { focus, hide, per } from "@profpipe/operators";
import { baseline, budget } from "@profpipe/reducer-budget";
import { flat } from "@profpipe/reducer-flat";
import { concat, lastValueFrom, map } from "rxjs";
import { describe, expect, it } from "vitest";
import { bin, profpipe, profpipeJson } from "../support/cli.js";
import { jsonOf, root, scratchFolder, writerIn } from "../support/paths.js";

const folder = scratchFolder();
const fixture = (path: string) => join(import.meta.dirname, "fixtures", path);
const file = writerIn(folder);
const check = (...args: string[]) => profpipe(["check", ...args]);
const refusal = (words: string) => ({ status: 2, stderr: expect.stringContaining(words) });

describe("idle time", () => {
  const [before, after] = ["before", "after"].map((run) => fixture(`gate/idle-${run}.cpuprofile`));
  const growth = ["--max-growth", "20%"];

  /** Nanoseconds, from the file's own ticks. Each lasts until the next. */
  function idleOf(path: string) {
    const { nodes, samples, timeDeltas, startTime, endTime } = jsonOf(path);
    const idle = nodes.find(({ callFrame }) => callFrame.functionName === "(idle)").id;
    const last = endTime - timeDeltas.reduce((sum, delta) => sum + delta, startTime);
    return (
      1e3 * samples.reduce((sum, id, i) => sum + (id === idle ? (timeDeltas[i + 1] ?? last) : 0), 0)
    );
  }

  it("does not hide work that triples in a run of fixed length", () => {
    const { status, stdout } = check(after, "--baseline", before, ...growth, "--json");
    const busy = (path: string) => profpipeJson(["top", path]).total - idleOf(path);
    expect([status, JSON.parse(stdout).rows[0]]).toMatchObject([
      1,
      { before: busy(before), value: busy(after) },
    ]);
    expect(profpipeJson(["top", after, "--busy"]).total).toBe(busy(after));
  });

  it.each(["json", "pb.gz", "speedscope.json", "folded"])("nor by way of a .%s", (ending) => {
    const [old, now] = [`old.${ending}`, `now.${ending}`].map((name) => join(folder, name));
    if (ending === "json") check(before, "--save-baseline", old);
    else [old, now].forEach((to, i) => profpipe(["convert", [before, after][i], "-o", to]));
    expect(check(ending === "json" ? after : now, "--baseline", old, ...growth).status).toBe(1);
  });

  it("counts when asked for, and then on both sides", () => {
    expect(check(after, "--baseline", before, ...growth, "--include-idle").status).toBe(0);
    expect(check(after, "--where", "state=idle", "--max", "1s").status).toBe(1);
    const saved = join(folder, "with-idle.json");
    check(before, "--include-idle", "--save-baseline", saved);
    expect(check(after, "--baseline", saved)).toMatchObject(refusal("busy time only"));
  });

  it("counts against a baseline of version 1, with a warning, but not against a budget", () => {
    const saved = fixture("gate/idle-before.v1.baseline.json");
    const { status, stdout, stderr } = check(after, "--baseline", saved, ...growth, "--max", "4s");
    expect([status, stderr]).toEqual([0, expect.stringContaining("includes idle time")]);
    expect(stdout).toMatch(/total is 3\.23 s.*\n.*from 6\.09 s to 6\.11 s/);
  });

  it("alone is nothing to judge", () => {
    expect(check(after, "--focus", "\\(idle", "--max", "1s")).toMatchObject(refusal("is idle"));
  });

  it.each([
    [["top", after], "2.88 s of this"],
    [["tree", after], "2.88 s of this"],
    [["diff", before, after], "5.02 s before and 2.88 s after"],
  ])("is stated by %j, with the way to leave it out", (args, words) => {
    expect(profpipe(args).stdout).toContain(`${words}. --busy leaves it out`);
    expect(profpipe([...args, "--busy"]).stdout).not.toMatch(/Idle or|\(idle\)/);
  });
});

describe("data that was not read whole", () => {
  const luau = "30 g.luau,draw,5;g.luau,main,1\n10 g.luau,plan,9;g.luau,main,1\n";
  const mem = "        - function f()\n       32     [1]\n        - end\n";
  const zig = readFileSync(fixture("zig/large-leak.txt"), "utf8");
  const hashlink = join(root, "packages/importers/hashlink/fixtures/thread-names.hlprofile.dump");
  const profile = readFileSync(hashlink);
  const endMark = Buffer.from(Float64Array.of(-1).buffer);
  const zeros = "\0".repeat(100);

  it.each([
    ["a weight with a comma", readFileSync(fixture("gate/skipped-line.folded"))],
    ["a cut and zeros", readFileSync(fixture("gate/cut-and-padded.folded"))],
    ["a lone frame's bad weight", "main;a 1\nmain;b 2\nidle 1,500\n"],
    ["a weight with a unit", "main;a 1\nmain;b 2ms\nmain;c 3\n"],
    ["a bad line after many of the console", `${"Starting\n".repeat(6)}main;a 1\nmain;b NaN\n`],
    ["a weight alone", "900\nmain;a 1\nmain;b 2\n"],
    ["data after gzip", Buffer.concat([gzipSync("main;a 1\n"), Buffer.from("main;b 2\n")])],
    ["zeros after a Luau profile", luau + zeros],
    ["zeros after a .mem file", mem + zeros],
    ["a damaged counter", `${mem}    1,500 g()\n`],
    ["zeros after Zig's leaks", zig + zeros],
    ["a leak in other words", zig.replace("align: 1] allocated at \n", "align: 1] from\n")],
    ["no end mark", profile.subarray(0, profile.lastIndexOf(endMark))],
    ["a full buffer", "profpipe-julia 1 cpu 0.001\nfull\nc 0 1 0 0\nend 4\n"],
  ])("is refused for %s, as a run and as a baseline", (_, content) => {
    const path = file("damaged", content);
    expect(profpipe(["top", path]).stdout).toContain("Incomplete: ");
    for (const flags of [
      ["--max", "1e15", "--warn-only"],
      ["--baseline", path],
      ["--save-baseline", `${path}.json`],
    ]) {
      expect(check(path, ...flags)).toMatchObject(refusal("may be missing"));
    }
  });

  it("is an error for a Luau record whose frames have no lines", () => {
    expect(check(file("gc.out", `1,500 GC,GC,\n${luau}`), "--max", "1s")).toMatchObject(
      refusal("line 1"),
    );
  });

  it("is not what console lines make", () => {
    const lines =
      "$ ./run\nDone in 3.2s\nSamples: 3\nmain;a 1\nmain;b 2\nexit status 0\nreal\t0m1.2s\n";
    expect(check(file("console.folded", lines), "--max", "3").status).toBe(0);
  });

  describe("in code", () => {
    const cut = Buffer.from(`${luau}14 g.luau,plan,11;g.lu`);
    const partly = (...inputs: Buffer[]) => read(inputs, luauCpu(), { partial: true });

    it.each([
      ["hide", () => partly(cut).pipe(hide(/x/))],
      ["an operator that copies the origin", () => partly(cut).pipe(per(2, "frame"))],
      ["a spread", () => partly(cut).pipe(map((e) => ({ ...e, origin: { ...e.origin } })))],
      ["concat", () => concat(partly(Buffer.from(luau)), partly(cut))],
      [
        "a filter that drops the cut file",
        () => partly(Buffer.from("5 a,ok,1\n"), cut).pipe(focus("ok")),
      ],
    ])("stays partial behind %s", async (_, events) => {
      for (const reducer of [budget({ max: "1s" }), baseline()]) {
        await expect(lastValueFrom(events().pipe(reducer))).rejects.toMatchObject({
          code: "truncated",
        });
      }
      const table = await lastValueFrom(events().pipe(flat()));
      expect(Buffer.from(await toBytes(table, text())).toString()).toContain("Partial: ");
      expect(Buffer.from(await toBytes(table, json())).toString()).toContain('"partial":true');
      expect(structuredClone(table).total).toBe(table.total);
    });

    it("stays incomplete behind an operator", async () => {
      const events = read(fixture("gate/skipped-line.folded"), foldedImporter()).pipe(hide(/x/));
      await expect(lastValueFrom(events.pipe(budget({ max: 100 })))).rejects.toThrow("1,500");
    });
  });
});

describe("a question that the data does not answer", () => {
  const before = file("before.folded", "main;a 10\nmain;b 10\n");
  const after = file("after.folded", "main;a 19\nmain;b 1\n");

  it.each([
    [["--by", "Line", "--each-row"], 'label "Line"'],
    [["--by", "function,thred"], 'label "thred"'],
    [["--by", "file", "--each-row"], "no rows to hold"],
    [["--own", "--each-row"], "no rows to hold"],
    [["--show", "typo"], "matches nothing"],
    [["--own", "typo"], "matches nothing"],
    [["--label-leaf", "typo"], 'label "typo"'],
    [["--estimate"], "no sample rate"],
    [["--baseline", after], "--baseline is given twice"],
    [["--max-growth", "1%", "--max-growth", "9%"], "--max-growth is given twice"],
  ])("is refused: %j", (flags, words) => {
    expect(check(after, "--baseline", before, ...flags)).toMatchObject(refusal(words));
  });

  it("is refused in code too", async () => {
    const verdict = read(after, foldedImporter()).pipe(budget({ by: "Line", max: 100 }));
    await expect(lastValueFrom(verdict)).rejects.toMatchObject({ code: "usage" });
  });
});

describe("a baseline", () => {
  const before = file("old.folded", "main;a 10\n");
  const after = file("new.folded", "main;a 12\n");
  const saved = join(folder, "saved.json");
  check(before, "--save-baseline", saved);
  const reordered = (padding: number) => {
    const { sections, ...head } = jsonOf(saved);
    const text = JSON.stringify({
      sections,
      ...Object.fromEntries(Object.entries(head).reverse()),
    });
    return text.replace("[", `[${" ".repeat(padding)}`);
  };

  it.each([
    ["as saved", readFileSync(saved)],
    ["gzipped", gzipSync(readFileSync(saved))],
    ["reordered", reordered(0)],
    ["reordered and long", reordered(5e6)],
    ["a capture", readFileSync(before)],
    [
      "a long capture",
      `${"# a comment\n".repeat(10)}${"main;a 0.125\nmain;b 0\n".repeat(80)}${"main;c 0\n".repeat(6e5)}`,
    ],
  ])("is read %s, from a file, a pipe and standard input", (_, content) => {
    const path = file("baseline", content);
    for (const given of ['"$3"', '<(cat "$3")', '- < "$3"', '"$3" --format folded']) {
      const command = `"$0" "$1" check "$2" --baseline ${given}`;
      const result = spawnSync("bash", ["-c", command, process.execPath, bin, after, path]);
      expect([result.status, String(result.stdout)]).toEqual([
        1,
        expect.stringContaining("from 10 to 12"),
      ]);
    }
  });

  it("replaces a baseline, even one in conflict, and no other file", () => {
    const other = join(folder, "r1.json");
    copyFileSync(join(root, "packages/importers/luau/fixtures/tiny.json"), other);
    const original = readFileSync(other);
    expect(check("--save-baseline", other, after)).toMatchObject(refusal("no baseline"));
    expect(readFileSync(other)).toEqual(original);
    const alike = file("alike.json", '{"metric":"cpu","sections":[]}');
    expect(check(after, "--save-baseline", alike)).toMatchObject(refusal("no baseline"));

    for (const content of [
      "",
      readFileSync(saved, "utf8").replace('  "by', '<<<<<<< HEAD\n  "by'),
    ]) {
      expect(check(after, "--save-baseline", file("r1.json", content)).status).toBe(0);
      expect(jsonOf(other).sections[0].total).toBe(12);
    }
  });
});

describe("a Zig run without leaks", () => {
  const flags = ["--format", "zig-leaks", "--end-mark", "all done"];
  const clean = fixture("zig/no-leaks.txt");
  const leaky = file("leaky.txt", `${readFileSync(fixture("zig/no-trace.txt"))}info: all done\n`);

  it("passes if it printed its end mark", () => {
    expect(check(clean, ...flags, "--max", "0", "--max", "load=0")).toMatchObject({
      status: 0,
      stderr: "",
    });
    expect(check(clean, ...flags, "--baseline", leaky).status).toBe(0);
    expect(check(leaky, ...flags, "--baseline", clean).status).toBe(1);
    expect(check(leaky, ...flags, "--max", "0").status).toBe(1);
  });

  it("is not what a forgotten capture looks like", () => {
    expect(check(clean, "--format", "zig-leaks", "--max", "0")).toMatchObject(
      refusal("--end-mark"),
    );
    for (const content of ["", "panic: out of memory\n"]) {
      expect(check(file("log", content), ...flags, "--max", "0")).toMatchObject(
        refusal("lacks its end mark"),
      );
    }
  });
});
