import { metrics } from "@profpipe/core";
import { emit } from "@profpipe/testing";
import { firstValueFrom, lastValueFrom } from "rxjs";
import { expect, it } from "vitest";
import { stripPath } from "./index.js";

const sampleIn = (file: string) =>
  emit((out) => {
    const frame = out.frame({ func: { name: "f", file, line: 3 }, line: 5, displayPath: file });
    out.begin({ metrics: [metrics.samples] }).sample({ stack: out.push(null, frame), values: [1] });
  });

it.each([
  ["/srv/app", "/srv/app/lib/a.js", "lib/a.js"],
  ["/srv/app/", "/srv/app/lib/a.js", "lib/a.js"],
  ["/srv/app", "/srv/apple/a.js", "/srv/apple/a.js"],
  ["/app", "/srv/app/a.js", "/srv/app/a.js"],
  ["/srv/my app", "file:///srv/my%20app/a.js", "a.js"],
  ["C:\\app", "file:///C:/app/a.js", "a.js"],
  ["C:/app", "C:\\app\\lib\\a.js", "lib/a.js"],
  [".", "./game.luau", "game.luau"],
])("strips %s from %s", async (prefix, file, expected) => {
  const { stack } = await firstValueFrom(sampleIn(file).pipe(stripPath(prefix)));
  expect(stack?.frame).toMatchObject({
    func: { file: expected, line: 3 },
    line: 5,
    displayPath: expected,
  });
});

it("warns of a prefix that no path has", async () => {
  const codes: string[] = [];
  const options = { onWarning: ({ code }) => codes.push(code) };
  await lastValueFrom(sampleIn("/a/b.js").pipe(stripPath("/x", options), stripPath("/a", options)));
  expect(codes).toEqual(["no-match"]);
});
