import { read } from "@profpipe/core";
import { checkImporter } from "@profpipe/testing";
import { readFileSync } from "node:fs";
import { lastValueFrom, toArray } from "rxjs";
import { expect, test } from "vitest";
import { julia, juliaMem } from "./index.js";

const path = new URL("../fixtures/tracked.jl.14815.mem", import.meta.url);
const tracked = readFileSync(path, "utf8");
const bytesOf = (text: string) => new TextEncoder().encode(text);
const eventsOf = (text: string, name = "src/app.jl.77.mem") =>
  lastValueFrom(read({ name, data: bytesOf(text) }, julia()).pipe(toArray()));

test("conforms", () =>
  checkImporter(juliaMem(), [path], {
    openEnded: true,
    others: [
      bytesOf("steps:\n        - build\n        - test\n"),
      bytesOf("1200046272 main.luau,,1\n1200046272 main.luau,f,3\n"),
      bytesOf("        -:    0:Source:a.c\n        3:    1:int main() {\n"),
    ],
  }));

test.each([
  ["as it is", tracked],
  ["with CRLF and blank lines", tracked.replaceAll("\n", "\r\n\r\n")],
  ["trimmed", tracked.replace(/ +$/gm, "").trim()],
  ["between console lines", `$ cat app.jl.77.mem\n${tracked}\n3 files\n`],
])("gives the bytes of each line, %s", async (_how, text) => {
  const events = await eventsOf(text);
  expect(events.map(({ stack, values }) => [stack.frame.line, values[0]])).toEqual([
    [5, 32],
    [7, 178592],
    [15, 184992],
    [23, 1200046272],
    [34, 464],
    [35, 48],
  ]);
  expect(events[1].stack.frame.func).toMatchObject({
    name: "push!(rows, zeros(i))",
    file: "src/app.jl",
    line: 7,
  });
});

test("a stray line among the rows would shift their numbers, and is refused", async () => {
  await expect(eventsOf(tracked.replace("\n", "\nwrapped\n"))).rejects.toMatchObject({
    code: "malformed",
    position: { line: 2 },
  });
});

test.each(["1200046272", "178592"])("a file cut within the counter %s is truncated", async (n) => {
  const cut = tracked.slice(0, tracked.indexOf(n) + n.length - 1);
  await expect(eventsOf(cut)).rejects.toMatchObject({ code: "truncated" });
});

test("coverage counts are not passed off as bytes", async () => {
  await expect(eventsOf(tracked, "app.jl.77.cov")).rejects.toThrow("--code-coverage");
});
