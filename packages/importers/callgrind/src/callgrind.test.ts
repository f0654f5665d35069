import { readFileSync } from "node:fs";
import { framesOf, read } from "@profpipe/core";
import { lastValueFrom, toArray } from "rxjs";
import { expect, it } from "vitest";
import { callgrind } from "./index.js";

const fixture = (name) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url), "utf8");

async function load(text, options = {}) {
  const reading = read(Buffer.from(text), [callgrind(options)], options);
  const samples = await lastValueFrom(reading.pipe(toArray()));
  const place = ({ func, line }) => `${func.name}${line ? ` ${func.file}:${line}` : ""}`;
  const lines = samples.map(
    ({ stack, values }) => `${framesOf(stack).map(place).join(";")} ${values}`,
  );
  return { samples, lines: lines.sort(), ...reading.captures[0] };
}
const body = (text) => `events: Ir\n${text.replaceAll("|", "\n")}\n`;

it("expands names and positions", async () => {
  const text =
    "fl=(1) a.c|fn=(1) main|0x10 1|+2 2|cfi=(2) b.c|cfn=(2) f|calls=1 +9|* 4|-1 8|fl=(2)|fn=(2)|7 4";
  expect((await load(body(text))).lines).toEqual([
    "main a.c:16 1",
    "main a.c:17 8",
    "main a.c:18 2",
    "main a.c:18;f b.c:7 4",
  ]);
});

it("goes on from the last own cost in Valgrind's files, as its writer does", async () => {
  const text = "fl=a.c|fn=f|1 4|fn=main|10 1|cfn=f|calls=0 1|+5 4|+1 2|totals: 7";
  const { lines } = await load(`creator: callgrind-3.19.0\n${body(text)}`);
  expect(lines).toEqual(["main a.c:10 1", "main a.c:11 2", "main a.c:15;f a.c:1 4"]);
});

it("puts inlined lines under their function, and their callees in their file", async () => {
  const text = "fl=a.c|fn=main|1 1|fi=b.h|5 2|cfn=f|calls=1 9|5 4|fe=a.c|2 8|fl=b.h|fn=f|9 4";
  expect((await load(body(text))).lines).toEqual([
    "main a.c:1 1",
    "main a.c:2 8",
    "main;main b.h:5 2",
    "main;main b.h:5;f b.h:9 4",
  ]);
});

it("takes levels and callers off a name, and leaves it its own apostrophes", async () => {
  const names = ["main", "f'2", "f'2'main", "foldl'", "get<'a>", "get<'a>'main", "g'get<'a>'main"];
  const { lines } = await load(body(names.map((name, i) => `fn=${name}|0 ${i + 1}`).join("|")));
  expect(lines).toEqual(["f 2", "f 3", "foldl' 4", "g 7", "get<'a> 5", "get<'a> 6", "main 1"]);
});

it("has a metric for each event and labels for each part, without the command's arguments", async () => {
  const text = fixture("parts.out").replace("./calls", "./calls --token SECRET");
  const { samples, origin, warnings } = await load(text);
  expect(origin.metrics.map(({ name }) => name)).toEqual([
    "instructions",
    "Bc",
    "Bcm",
    "Bi",
    "Bim",
  ]);
  expect(warnings).toEqual([]);
  for (const [i, [, totals]] of [...text.matchAll(/^totals: (.*)/gm)].entries()) {
    const own = samples.filter(({ labels }) => labels.part === i + 1);
    const sums = totals
      .split(" ")
      .map((_, metric) => own.reduce((sum, { values }) => sum + values[metric], 0));
    expect(sums.join(" ")).toBe(totals);
  }
  expect(samples[0].labels.process).toBe("calls");
});

it("lets a caller name the code that has no object", async () => {
  const symbolize = (entry, address) => [
    { func: { name: `at ${entry}`, file: "a.js" }, line: address },
  ];
  const text = `positions: instr line\n${body("ob=???|fn=0x10|0x10 0 1|+2 0 2|ob=/lib/c.so|fn=0x20|0x20 0 4")}`;
  const { lines } = await load(text, { describe: () => ({ symbolize }) });
  expect(lines).toEqual(["0x20 4", "at 16 a.js:16 1", "at 16 a.js:18 2"]);
});

it("passes no check if the costs are not the totals", async () => {
  expect((await load(body("fn=f|1 2|totals: 3"))).warnings).toMatchObject([{ incomplete: true }]);
});

it.each([
  ["fn=(4)|1 2", 2, "the name (4) has not been defined"],
  ["fn=f|1 2 3", 3, "up to 1 of cost"],
  ["fn=f|1 2x", 3, 'not "2x"'],
  ["fn=f|calls=1 2|1 2", 3, 'expected "cfn="'],
  ["fn=f|cfn=g|calls=1 2|fn=g", 5, "expected the cost"],
  ["fn=f|1 2|events: Dr|1 2", 5, "the events Ir in each part"],
])("refuses %s", async (text, line, message) => {
  await expect(load(body(text))).rejects.toMatchObject({
    code: "malformed",
    position: { line },
    message: expect.stringContaining(message),
  });
});

it.each(["calls.out", "cachegrind.out"])(
  "knows that %s is cut, even between lines",
  async (name) => {
    const cut = fixture(name).replace(/(totals|summary): [\d ]+\s*$/, "");
    await expect(load(cut)).rejects.toMatchObject({ code: "truncated" });
    expect((await load(cut, { partial: true })).partial).toBe(true);
  },
);
