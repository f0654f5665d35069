import { metrics } from "@profpipe/core";
import { emit, parseStack } from "@profpipe/testing";
import { lastValueFrom } from "rxjs";
import { expect, it } from "vitest";
import { ledger } from "./index.js";

/** Each of 20 rounds allocates a node that lives to the end, and a buffer that is freed at once. */
async function sectionOf(hasAges) {
  const events = emit((out) => {
    const capture = out.begin({
      metrics: [metrics.liveBytes, metrics.liveCount, metrics.bytes, metrics.count],
      ordered: true,
      pairedFrees: true,
    });
    const call = (action, stack, bytes, age) =>
      capture.allocation({
        action,
        stack: parseStack(out, stack),
        bytes,
        age: hasAges ? age : undefined,
      });
    for (let i = 0; i < 20; i++) {
      call("allocate", "main;parse@a.zig:3", 8);
      call("allocate", "main;print;format@a.zig:9", 100 + i);
      call("free", "main;print;format@a.zig:9", 100 + i, 0);
    }
    for (let i = 0; i < 20; i++) call("free", "main;parse@a.zig:3", 8, 39 - 2 * i);
  });
  return (await lastValueFrom(events.pipe(ledger()))).sections[0];
}
const rowOf = ({ rows }, name) => rows.find((row) => row.name === name);

it("tells what is freed at once from what stays, and the buffer that would do", async () => {
  const section = await sectionOf(true);
  expect(rowOf(section, "format")).toMatchObject({
    shortLived: { count: 20, bytes: 2190 },
    mostAlive: 119,
  });
  // The last four are aged 7, 5, 3 and 1.
  expect(rowOf(section, "parse")).toMatchObject({ shortLived: { count: 4 }, mostAlive: 160 });
  expect(section.related[0].rows).toMatchObject([
    { name: "format", line: 9, callers: "print < main" },
  ]);
});

it("gives a lower bound, and says so, where frees have no age", async () => {
  const section = await sectionOf(false);
  expect(section.rows.map(({ name, shortLived }) => [name, shortLived.count]).sort()).toEqual([
    ["format", 20],
    ["parse", 0],
  ]);
  expect(section.related[0].notes.at(-1)).toContain("more may be short-lived");
});
