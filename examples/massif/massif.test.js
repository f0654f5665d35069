import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { read } from "@profpipe/core";
import { checkImporter, weightsOf } from "@profpipe/testing";
import { firstValueFrom } from "rxjs";
import { expect, test } from "vitest";
import massif from "./index.js";

const fixture = (name) => new URL(`fixtures/${name}`, import.meta.url);
const words = readFileSync(fixture("words.massif"), "utf8");
const readText = (text, options) => read(Buffer.from(text), massif(), options);

// The sizes follow from workload.c.
const AT_PEAK = {
  "main;build_index": 1000 * 64 * 4,
  "main;fill_cache;copy_word": 100 * 1024,
  "main;load_words;copy_word": 1000 * 48,
  main: 1000 * 8,
  "(below massif's threshold)": 100,
};

test("passes the conformance kit", async () => {
  const samples = ["words.massif", "pages.massif", "empty.massif"].map(fixture);
  // A file that is cut between two snapshots is still a valid file.
  await checkImporter(massif(), samples, { openEnded: true });
});

test("reads who held the heap at its peak", async () => {
  expect(await weightsOf(readText(words))).toEqual(AT_PEAK);
});

test("reads a file that was pasted: no indentation, CRLF, no last line end", async () => {
  const pasted = words.trim().replace(/\n */g, "\r\n");
  expect(await weightsOf(readText(pasted))).toEqual(AT_PEAK);
});

test("reads another snapshot, and lists those that have stacks", async () => {
  const last = await weightsOf(readText(words, { options: { snapshot: 8 } }));
  expect(last).toEqual({ "main;fill_cache;copy_word": 102400, "(below massif's threshold)": 100 });
  await expect(weightsOf(readText(words, { options: { snapshot: 3 } }))).rejects.toThrow(
    "These have them: 2, 8.",
  );
});

test("warns when there is no peak", async () => {
  const reading = readText(words.replace("=peak", "=detailed"));
  expect(await weightsOf(reading)).toEqual(AT_PEAK);
  expect(reading.captures[0].warnings).toMatchObject([{ code: "no-peak" }]);
});

test("refuses a cut file, unless a partial result is asked for", async () => {
  const cut = words.slice(0, -20);
  await expect(weightsOf(readText(cut))).rejects.toMatchObject({ code: "truncated" });
  expect(await weightsOf(readText(cut, { partial: true }))).toEqual(AT_PEAK);
});

test.each([
  ["main (workload.c:23)", { func: { name: "main", file: "workload.c" }, line: 23 }],
  ["f(int (*)(char)) (in /lib/a.so)", { func: { name: "f(int (*)(char))", file: "/lib/a.so" } }],
  ["(below main) (start.h:58)", { func: { name: "(below main)", file: "start.h" }, line: 58 }],
  ["???", { func: { name: "???", file: "" }, line: 0 }],
])("reads the frame %s", async (text, frame) => {
  const file = `snapshot=0\nheap_tree=peak\nn1: 8 (heap allocation functions)\n n0: 8 0x1F: ${text}\n`;
  expect((await firstValueFrom(readText(file))).stack.frame).toMatchObject(frame);
});

test("works on the command line, with its option", () => {
  const here = import.meta.dirname;
  const bin = process.env.PROFPIPE_BIN ?? join(here, "../../packages/cli/bin/profpipe.js");
  const args = [
    "top",
    "fixtures/words.massif",
    "--plugin",
    "./index.js",
    "--snapshot",
    "8",
    "--json",
  ];
  const { total, rows } = JSON.parse(execFileSync(process.execPath, [bin, ...args], { cwd: here }));
  expect([total, rows[0].name]).toEqual([102500, "copy_word"]);
});
