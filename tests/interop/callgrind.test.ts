// The importer, against Valgrind's own reader.
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { profpipeJson } from "../support/cli.js";
import { scratchFolder } from "../support/paths.js";
import { folderWith } from "../support/recording.js";
import { tool } from "../support/tools.js";

const cwd = scratchFolder();
const source = join(import.meta.dirname, "fixtures/count/calls.c");
const json = (...args) => profpipeJson(args, { cwd });
const numberOf = (text) => Number(text.replaceAll(",", ""));
const keyOf = ({ file, name }) => `${file}:${name}`;

function profile(name: string, flags: string[], command: string[]) {
  const args = ["-q", "--tool=callgrind", `--callgrind-out-file=${name}`, ...flags, ...command];
  execFileSync(tool("valgrind"), args, { cwd, stdio: "ignore" });
}

function annotate(name: string, ...flags: string[]) {
  const args = ["--threshold=100", "--show-percs=no", ...flags, join(cwd, name)];
  // It takes the current folder off some paths, and not off others.
  const options = { cwd: folderWith(cwd), encoding: "utf8", maxBuffer: 2 ** 28 } as const;
  return execFileSync(tool("callgrind_annotate"), args, options);
}

/** Each row as `[mark, key, cost]`. A function without a source goes by its object. */
function rowsOf(text: string) {
  const rows = text.matchAll(
    /^ *([\d,]+) +(?:([<*]) +)?(\S+?):(.+?)(?: \([\d,]+x\))?(?: \[(.*)\])?$/gm,
  );
  return [...rows].map(([, cost, mark, file, name, object]) => ({
    mark,
    key: `${file === "???" ? object : file}:${name.replace(/'2$/, "")}`,
    isRecursive: name.endsWith("'2"),
    cost: numberOf(cost),
  }));
}

function sums(rows) {
  const all = {};
  for (const { key, cost } of rows) all[key] = (all[key] ?? 0) + cost;
  return all;
}

beforeAll(() => {
  execFileSync(tool("g++"), ["-x", "c", "-g", "-O1", source, "-o", "calls"], { cwd });
  profile("calls.out", [], ["./calls"]);
  const code = "my %h; $h{$_} = [sort { $b <=> $a } 1 .. 9] for 1 .. 200";
  profile("perl.out", [], ["perl", "-e", code]);
});

describe.each(["calls.out", "perl.out"])("for %s", (name) => {
  // Valgrind's reader merges functions of one name that have no source, whatever their objects.
  const isNamed = (key) => !/:0x[\da-f]+$/.test(key);
  const column = (name, field) =>
    sums(
      json("top", name)
        .rows.map((row) => ({ key: keyOf(row), cost: row[field] }))
        .filter(({ key, cost }) => cost > 0 && isNamed(key)),
    );

  it("self is the same", () => {
    const rows = rowsOf(annotate(name, "--auto=no")).filter(({ key }) => isNamed(key));
    expect(column(name, "self")).toEqual(sums(rows));
  });

  it("the total of each function that is called is the same", () => {
    const rows = rowsOf(annotate(name, "--auto=no", "--inclusive=yes", "--tree=caller"));
    const called = rows.filter(
      ({ mark, isRecursive, key }, i) =>
        mark === "*" && rows[i - 1]?.mark === "<" && !isRecursive && isNamed(key),
    );
    expect(called.length).toBeGreaterThan(100);
    expect(column(name, "total")).toMatchObject(sums(called));
  });
});

it.each(["spin", "shared", "ping", "pong"])("the callers of %s are the same", (name) => {
  const blocks = annotate("calls.out", "--auto=no", "--inclusive=yes", "--tree=caller").split(
    "\n\n",
  );
  const block = blocks.map(rowsOf).find((rows) => rows.at(-1)?.key === `${source}:${name}`);
  const callers = json("callers", "calls.out", `^${name}$`).rows.filter(
    ({ role }) => role === "caller",
  );
  expect(sums(callers.map((row) => ({ key: keyOf(row), cost: row.total })))).toEqual(
    sums(block.slice(0, -1)),
  );
});

it("the lines are the same, with their calls", () => {
  const text = annotate("calls.out");
  const { rows } = json(
    "source",
    "calls.out",
    "^(ping|pong|main)$",
    "--source-root",
    dirname(source),
  );
  const lines = rows.filter(({ self }) => self > 0);
  expect(lines.length).toBeGreaterThan(10);
  for (const { name, text: code, self, total } of lines.filter((line) => line.text !== "}")) {
    const within = text.slice(text.search(new RegExp(`${name}\\(.*\\{`)) - 40);
    const [, own, calls] = new RegExp(
      `^ *([\\d,]+) +${code.trim().replace(/\W/g, "\\$&")}\\n((?:.*=> .*\\n)*)`,
      "m",
    ).exec(within);
    const called = [...calls.matchAll(/([\d,]+) +=>/g)].map(([, cost]) => numberOf(cost));
    expect([self, total], code).toEqual([
      numberOf(own),
      called.reduce((a, b) => a + b, numberOf(own)),
    ]);
  }
});

it("a tree is marked as inferred, unless the callers were recorded", () => {
  expect(json("tree", "calls.out").notes.join()).toContain("inferred");
  const flags = ["--separate-callers=30", "--toggle-collect=main"];
  profile("callers.out", flags, ["./calls"]);
  expect(json("tree", "callers.out").notes?.join() ?? "").not.toContain("inferred");
  // Each call of ping has the same cost, and one of the two is pong's.
  const ofPing = json("callers", "calls.out", "^ping$").rows.find(
    ({ name }) => name === "spin",
  ).total;
  const underPong = json("callers", "callers.out", "^ping$", "--show-from", "^pong$").rows;
  expect(underPong.find(({ name }) => name === "spin").total).toBe(ofPing / 2);
});

it("threads add up, and can be told apart", () => {
  const code =
    "use threads; $_->join for map { threads->create(sub { my $n; $n += $_ for 1 .. 999 }) } 1, 2";
  profile("threads.out", ["--separate-threads=yes"], ["perl", "-e", code]);
  const files = readdirSync(cwd)
    .filter((name) => name.startsWith("threads.out-"))
    .sort();
  const totals = files.map((name) =>
    numberOf(/([\d,]+) +PROGRAM TOTALS/.exec(annotate(name, "--auto=no"))[1]),
  );
  const { rows } = json("top", ...files, "--by", "thread", "--sort", "name");
  expect(rows.map(({ self }) => self)).toEqual(totals);
});
