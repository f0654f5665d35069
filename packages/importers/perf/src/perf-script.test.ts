import { readFileSync } from "node:fs";
import { framesOf, isIdle, read } from "@profpipe/core";
import { stackText } from "@profpipe/testing";
import { lastValueFrom, toArray } from "rxjs";
import { expect, it } from "vitest";
import { perfScript } from "./index.js";

const shop = readFileSync(new URL("../fixtures/shop.txt", import.meta.url), "utf8");

async function load(text, options = {}) {
  const reading = read(Buffer.from(text), [perfScript(options)], options);
  const samples = await lastValueFrom(reading.pipe(toArray()));
  const [{ origin, warnings }] = reading.captures;
  return { samples, origin, warnings, stacks: samples.map(({ stack }) => stackText(stack)) };
}

const call = (text, address = "401169") => `\t${address.padStart(16)} ${text}\n`;
const sample = (...calls) => `shop 4100 12.000001: 5 cycles: \n${calls.join("")}\n`;
const framesIn = async (...calls) => framesOf((await load(sample(...calls))).samples[0].stack);

it("has a metric for each event type, and says whose each sample is", async () => {
  const { samples, origin, stacks, warnings } = await load(shop);
  expect(origin.metrics).toEqual([
    { name: "cpu-clock", unit: "nanoseconds" },
    { name: "page-faults", unit: "count" },
    { name: "samples", unit: "count" },
  ]);
  expect([stacks, warnings]).toEqual([
    ["main;price;tax", "copy;copy", "node::Start;get total"],
    [],
  ]);
  expect(samples).toMatchObject([
    {
      timestamp: 0,
      values: [1001001, 0, 1],
      labels: { process: "shop", thread: 4100, mode: "user" },
    },
    {
      timestamp: 79_000,
      values: [0, 7, 1],
      labels: { process: "shop", pid: 4100, thread: 4102, comm: "io pool 2", mode: "kernel" },
    },
    { timestamp: 421_079_000, values: [1001001, 0, 1], labels: { process: "node", mode: "jit" } },
  ]);
  expect(samples[0].stack.frame).toMatchObject({ inlined: true, func: { file: "/srv/shop" } });
  expect(framesOf(samples[1].stack).map(({ func }) => func.file)).toEqual([
    "/srv/shop",
    "[kernel.kallsyms]",
  ]);
});

// As perf 6.1 prints them for the choices of -F.
it.each([
  ["shop 29293  3031.819639:   10101010 cpu-clock: ", "cpu-clock", 10101010, "shop", 29293],
  [
    "shop 29293/29293 U      3031.819639123:   10101010 cpu-clock: ",
    "cpu-clock",
    10101010,
    "shop",
    29293,
  ],
  ["shop 29293 [003]  3031.819639: cycles:uppp: ", "cycles", 1, "shop", 29293],
  ["shop 29293  3031.819639: ", "samples", 1, "shop", 29293],
  ["shop 29293 cpu-clock: ", "cpu-clock", 1, "shop", 29293],
  ["shop   10101010 cpu-clock: ", "cpu-clock", 10101010, "shop", undefined],
  ["shop 29293   10101010 ", "period", 10101010, "shop", 29293],
  ["dd 29293 ", "samples", 1, "dd", 29293],
  ["dd cycles: ", "cycles", 1, "dd", undefined],
  ["shop ", "samples", 1, "shop", undefined],
  ["29293  3031.819639: ", "samples", 1, undefined, 29293],
  [":-1    -1 [001]  3031.819639:          3 cycles: ", "cycles", 3, ":-1", -1],
  [
    "shop 29293 [003]  3031.819639: sched:sched_switch: prev_comm=shop ==> next_pid=0",
    "sched:sched_switch",
    1,
    "shop",
    29293,
  ],
])(
  "reads the header %j, with a stack and without",
  async (header, metric, weight, process, thread) => {
    const forms = [
      [`${header}\n${call("price (/srv/shop)")}${call("main (/srv/shop)")}\n`, "main;price"],
      [`   ${header} ${"5569fb190169".padStart(16)} price (/srv/shop)\n`, "price"],
    ];
    for (const [text, stack] of forms) {
      const { samples, origin, stacks, warnings } = await load(text + text);
      expect([stacks, origin.defaultMetric, warnings]).toEqual([[stack, stack], metric, []]);
      const [{ values, labels }] = samples;
      expect([values[0], labels.process, labels.thread]).toEqual([weight, process, thread]);
    }
  },
);

it.each([
  ["price", "price", ""],
  ["price+0x30", "price", ""],
  [
    "std::function<void (int)>::operator() (/srv/my shop (deleted))",
    "std::function<void (int)>::operator()",
    "/srv/my shop",
  ],
  ["Ptr::operator->+0x4 (/srv/shop)", "Ptr::operator->", "/srv/shop"],
  ["[unknown] (/lib/libc.so.6)", "[unknown]", "/lib/libc.so.6"],
  ["[unknown] ([unknown])", "[unknown]", ""],
  ["RegExp:a: b (/tmp/perf-7.map)", "RegExp:a: b", "[jit]"],
  ["JS:~ /srv/a b.js:3:9+0x1 (/tmp/perf-7.map)", "", "/srv/a b.js", 3, 9],
  ["JS:+'run node:internal/main:3:9 (/tmp/jitted-7-1.so)", "run", "node:internal/main", 3, 9],
  ["JS:^get total file:///srv/a%20b.js:3:9 (/tmp/perf-7.map)", "get total", "/srv/a b.js", 3, 9],
  ["LazyCompile:*Socket._write net.js:612 (/tmp/perf-7.map)", "Socket._write", "net.js", 612],
])("reads the call %j", async (text, name, file, line = 0, column = 0) => {
  expect((await framesIn(call(text))).map(({ func }) => func)).toEqual([
    { name, file, line, column },
  ]);
});

it("splits what Java inlined", async () => {
  const frames = await framesIn(call("LA;::f->LB;::g+0x2 (/tmp/perf-7.map)"));
  expect(frames.map(({ func, inlined }) => [func.name, inlined])).toEqual([
    ["LA;::f", false],
    ["LB;::g", true],
  ]);
});

it("takes source lines, and keeps a function whole though its lines are in several files", async () => {
  const price = (address, place) => `${call("price+0x30 (/srv/shop)", address)}  ${place}\n`;
  const { samples, warnings } = await load(
    sample(`${call("tax+0x30")}  /src/tax.h:3 (inlined)\n`, price("401169", "/src/shop.c:8")) +
      sample(price("401200", "/src/vector.h:70")) +
      sample(price("401300", "??:0")) +
      sample(price("401400", "shop[1400]")),
  );
  const places = samples.map(({ stack }) =>
    framesOf(stack).map(({ func, line }) => `${func.file}:${line}`),
  );
  expect(warnings).toEqual([]);
  expect(places).toEqual([["/src/shop.c:8", "/src/tax.h:3"], ...Array(3).fill(["/src/shop.c:0"])]);
});

it("calls thread 0 idle, unless it serves an interrupt", async () => {
  const swapper = (name) =>
    sample(call(`${name} ([kernel.kallsyms])`)).replace("shop 4100", "swapper 0");
  const { samples } = await load(
    swapper("default_idle") + swapper("__do_softirq") + sample(call("f (/a)")),
  );
  expect(samples.map(isIdle)).toEqual([true, false, false]);
});

it("demangles with a demangler, and else says where to get one", async () => {
  const text = sample(call("_Z4betav (/a)"));
  const demangler = async () => (name) => name.toUpperCase();
  expect(await load(text, { demangler })).toMatchObject({ stacks: ["_Z4BETAV"], warnings: [] });
  expect(await load(text)).toMatchObject({
    stacks: ["_Z4betav"],
    warnings: [{ message: expect.stringContaining("@profpipe/demangle") }],
  });
});

it.each([
  ["other records", "shop 4100 12.000002: PERF_RECORD_EXIT(4100:4100):(1:1)\n", false],
  ["a message", "Failed to open /lib/a.so, continuing without symbols\n", false],
  ["lost records", "shop 4100 12.000002: PERF_RECORD_LOST lost 12\n", true],
  ["lost chunks", "Processed 900 events and lost 2 chunks!\n", true],
  ["a damaged header", `shop 41#00\n${call("g (/a)")}`, true],
])("adds nothing for %s", async (_, between, isIncomplete) => {
  const { stacks, warnings } = await load(
    sample(call("f (/a)")) + between + sample(call("f (/a)")),
  );
  expect([stacks, warnings.some(({ incomplete }) => incomplete)]).toEqual([
    ["f", "f"],
    isIncomplete,
  ]);
});

it("sees a cut within the last call, and leaves its sample out of a partial result", async () => {
  for (const end of ["b1a", "b1ac41 node::St", "b1ac41 node::Start+0x1f (/usr/bi"]) {
    const cut = shop.slice(0, shop.indexOf("b1ac41")) + end;
    await expect(load(cut)).rejects.toMatchObject({ code: "truncated" });
    expect((await load(cut, { partial: true })).samples).toHaveLength(2);
  }
});

it("takes samples without a stack, a time or a program for its own", () => {
  for (const address of ["5569fb190169", "      401169"]) {
    const text = `            shop 29290      ${address} price\n`;
    expect(perfScript().detect({ text, bytes: Buffer.from(text), complete: true })).toBe("maybe");
  }
});

// The escapes are those of rustc's legacy mangling.
it.each([
  ["shop::Cart$LT$T$GT$::new::_$u7b$$u7b$closure$u7d$$u7d$", "shop::Cart<T>::new::{{closure}}"],
  ["_$LT$$RF$T$u20$as$u20$core..fmt..Debug$GT$::fmt", "<&T as core::fmt::Debug>::fmt"],
  ["shop::_price", "shop::_price"],
])("finishes demangling the Rust name %s", async (name, readable) => {
  const [{ func }] = await framesIn(call(`${name}::h05af221e174051e9+0x1 (/srv/shop)`));
  expect(func.name).toBe(readable);
});

it("says which fields it needs", () =>
  expect(load(`\n${call("f (/a)")}`)).rejects.toMatchObject({
    hint: expect.stringContaining("-F comm,ip,sym"),
  }));

it.each([
  "added 123 packages (/srv/app)",
  "1200 files read (/tmp/a)",
  "12.000001: ready",
  "main;add 12",
  "total            194944 bytes  1156 objects",
])("does not take the console line %j for a sign of its format", (text) => {
  expect(perfScript().detect({ text, bytes: Buffer.from(text), complete: true })).toBe(false);
});
