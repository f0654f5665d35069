import { framesOf, read } from "@profpipe/core";
import { checkImporter } from "@profpipe/testing";
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { lastValueFrom, toArray } from "rxjs";
import { expect, test } from "vitest";
import { julia, juliaCapture, juliaScript } from "../index.js";

const fixture = (name: string) => new URL(`../../fixtures/${name}`, import.meta.url);
const eventsOf = (text: string, options = {}) =>
  lastValueFrom(read(new TextEncoder().encode(text), julia(), options).pipe(toArray()));

const SMALL = `profpipe-julia 1 allocs 0.5
s "main"
s "app.jl"
f 1 2 7 0 0 0 0
n 0 1
s "Vector{Int64}"
a 1 3 0 64
a 0 0 0 128
end 9
`;

test("conforms", () =>
  checkImporter(juliaCapture(), [fixture("v1-allocs.jlprofile"), fixture("v1-cpu.jlprofile")], {
    others: [fixture("hand.allocs.json"), fixture("tracked.jl.14815.mem"), juliaScript],
  }));

// These files stay as they are for as long as version 1 is read.
test.each(["v1-allocs", "v1-cpu"])("%s has the counts that Julia printed for it", async (name) => {
  const events = await lastValueFrom(read(fixture(`${name}.jlprofile`), julia()).pipe(toArray()));
  const counts = new Map<string, number>();
  for (const { stack, bytes = 1 } of events) {
    const rows = framesOf(stack)
      .filter((frame) => !frame.internal)
      .map((f) => `${f.displayPath} ${f.line} ${f.displayName ?? f.func.name}`);
    for (const row of new Set(rows)) counts.set(row, (counts.get(row) ?? 0) + bytes);
  }
  const printed = readFileSync(fixture(`answers/${name}.txt`), "utf8");
  const rows = [...printed.matchAll(/^ +(\d+) +\d+ (.*)$/gm)];
  expect(counts).toEqual(new Map(rows.map(([, count, row]) => [row.replace(/ +/g, " "), +count])));
  expect(printed).toContain(`Total snapshots: ${events.length}`);
});

test.each([
  ["as it is", SMALL],
  ["with CRLF and blank lines", SMALL.replaceAll("\n", "\r\n\r\n")],
  ["without a final newline", SMALL.trimEnd()],
  ["indented, between console lines", `$ cat it\n${SMALL.replace(/^/gm, "  ")}$ `],
])("reads a capture %s", async (_how, text) => {
  const events = await eventsOf(text);
  expect(events.map(({ type, bytes, stack }) => [type, bytes, stack?.frame.line])).toEqual([
    ["Vector{Int64}", 64, 7],
    [undefined, 128, undefined],
  ]);
  expect(events[0].origin.sampleRate).toBe(0.5);
});

test("a partial result leaves out a line that was cut within a number", async () => {
  const cut = SMALL.slice(0, SMALL.indexOf("128") + 2);
  await expect(eventsOf(cut)).rejects.toMatchObject({ code: "truncated", position: { line: 8 } });
  expect((await eventsOf(cut, { partial: true })).map((event) => event.bytes)).toEqual([64]);
});

test.each([
  ["julia 1", "julia 3", 1, "has version 3, and only those up to 2 can be read. Upgrade"],
  ["1 allocs 0.5", "2 allocs 0.5 allocated=-1", 1, "expected each total as NAME=NUMBER"],
  ["allocs 0.5", "allocs", 1, 'expected "profpipe-julia 1 allocs RATE"'],
  ['s "main"', "s 12", 2, "expected a string"],
  ["f 1 2 7 0", "f 1 3 7 0", 4, "string 3 has not been defined"],
  ["f 1 2 7 0", "f 1 2 7 4", 4, "4 is not a frame's flags"],
  ["n 0 1", "n 1 1", 5, "stack 1 has not been defined"],
  ["n 0 1", "n 0 0", 5, "there is no frame 0"],
  ["0 64", "0 6e4", 7, "expected 4 whole number(s)"],
  ["0 64", "0 -64", 7, "size is negative"],
  ["a 1 3", "c 1 3", 7, "expected a line that begins with s, f, n, m, a or end"],
  ["a 1 3 0 64\n", "", 8, "should have 9 lines, but has 8"],
  ["end 9\n", `end 9\n${SMALL}`, 10, "a second capture begins"],
])("refuses %j changed to %j", async (sound, broken, line, message) => {
  await expect(eventsOf(SMALL.replace(sound, broken))).rejects.toMatchObject({
    code: "malformed",
    position: { line },
    message: expect.stringContaining(message),
  });
});

test("says where Profpipe.jl is", () => {
  expect(existsSync(juliaScript)).toBe(true);
  expect(juliaCapture().howToCapture).toContain(`include("${fileURLToPath(juliaScript)}")`);
});
