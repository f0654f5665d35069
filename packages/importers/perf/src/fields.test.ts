import { framesOf, read } from "@profpipe/core";
import { lastValueFrom, toArray } from "rxjs";
import { expect, it } from "vitest";
import { perfScript } from "./index.js";

async function load(text) {
  const reading = read(Buffer.from(text), [perfScript()], { format: "perf-script" });
  const samples = await lastValueFrom(reading.pipe(toArray()));
  const [{ origin, warnings }] = reading.captures;
  const rows = samples.map(({ stack, labels, values }) => ({
    funcs: framesOf(stack).map(({ func }) => func),
    labels,
    values,
  }));
  return { rows, origin, warnings };
}

const DATA_SOURCE = "      1e05080021 |OP N/A|LVL N/A or N/A|SNP N/A|TLB N/A|LCK N/A|BLK  N/A";
// Each is text after the thread, before the calls, and after them. perf 6.1 printed all but the last three.
const FIELDS = {
  tod: ["2026-12-31 07:03:09.249367 ", "", ""],
  addr: ["", "    563b69e9c040 [unknown] (//anon)", ""],
  "data_src,weight": ["", `${DATA_SOURCE}               0`, ""],
  uregs: ["", "", " ABI:2    AX:0x563b69e9c040    SP:0x7ffd9acc9718 "],
  insn: ["", "", " insn: c6 00 01"],
  "insnlen,insn,phys_addr": ["", "", " ilen: 3 insn: c6 00 01               0"],
  phys_addr: ["", "", "       10a3c5040"],
  "data_page_size,code_page_size": ["", "", " N/A 4K"],
  brstack: ["", "", " 0x401137/0x401120/P/-/-/0  0x401100/0x401130/M/-/-/3 "],
  ipc: ["", "", " \t IPC: 0.50 (2/4) "],
  disasm: ["", "", "\t\tmovb $1, (%rax)"],
};

it.each(Object.entries(FIELDS))("gives the same rows with +%s", async (_, field) => {
  for (const call of ["add+0xe (/srv/shop)", "add (/srv/shop)", "add"]) {
    for (const time of ["  873.514592:          1 page-faults:u: ", ""]) {
      if (time === "" && field[1].includes("|")) continue;
      for (const between of [" ", "\n\t"]) {
        const end = between === " " ? "" : "\n";
        const textOf = ([first, before, after]) =>
          `shop 23410 ${first}${time}${before}${between}    563b69e98137 ${call}${end}${after}\n`.repeat(
            2,
          );
        const [plain, full] = [await load(textOf(["", "", ""])), await load(textOf(field))];
        expect(plain.rows.map(({ funcs }) => funcs[0].name)).toEqual(["add", "add"]);
        expect([full.rows, full.warnings], textOf(field)).toEqual([plain.rows, []]);
      }
    }
  }
});

const CALL = "\t          401169 price (/srv/shop)\n";
const sample = (event, { at = 0, thread = 1, period = "", calls = CALL } = {}) =>
  `shop ${thread} ${(10 + at / 1000).toFixed(6)}: ${period} ${event}: \n${calls}\n`;

it("takes no data address for the call of an empty stack", async () => {
  const header = "shop 1 10.000000: page-faults:     563b69e9c040 table+0x0 (/srv/shop)\n";
  const { rows } = await load(`${header}${CALL}\n${header}\n`);
  expect(rows.map(({ funcs }) => funcs.length)).toEqual([1, 0]);
});

it.each([
  [["~hot", "^hot", "+hot", "+'hot", "*hot", "*'hot", "o+hot", "o*hot"], " /a.js:1:13", "hot"],
  [["open", "~open", "o*open"], " /a.js:1:13", "open"],
  [["fib-3-liftoff", "fib-3-turbofan"], "", "JS:fib-3"],
])("has one function for the tiers %j", async (names, place, expected) => {
  const calls = names.map((name) => `\t          401169 JS:${name}${place} (/tmp/perf-1.map)\n`);
  const [{ funcs }] = (await load(sample("cycles", { calls: calls.join("") }))).rows;
  expect([...new Set(funcs)].map(({ name }) => name)).toEqual([expected]);
});

it.each([
  ["cpu_atom/cycles/P", "cpu_core/cycles/P"],
  ["cpu_atom/cycles:u/", "cpu_core/cycles:Pu/"],
  ["armv8_cortex_a53/cycles/", "armv8_cortex_a72/cycles/"],
])("has one metric for %s and %s", async (...events) => {
  const { origin, rows } = await load(events.map((event) => sample(event, { period: 7 })).join(""));
  expect(origin.metrics.map(({ name }) => name)).toEqual(["cycles", "samples"]);
  expect(rows.map(({ labels, values }) => [labels.core, ...values])).toEqual(
    events.map((event) => [event.split("/")[0], 7, 1]),
  );
});

const EVERY_10_MS = { value: 10e6, unit: "nanoseconds" };
const STEADY = [0, 10, 20, 30, 40].map((at) => ({ at }));
it.each([
  ["a clock's period", "cpu-clock", [{ period: 10e6 }], EVERY_10_MS],
  ["a fixed count", "cycles", [{ period: 5000 }], { value: 5000, unit: "cycles" }],
  ["times alone", "cpu-clock", STEADY, EVERY_10_MS],
  ["periods that vary", "cycles", STEADY.map(({ at }) => ({ at, period: at + 1 })), EVERY_10_MS],
  [
    "waits and jitter",
    "cpu-clock",
    [0, 10.004, 75, 85, 300, 309.997, 312, 900].map((at) => ({ at })),
    EVERY_10_MS,
  ],
  [
    "two threads",
    "cpu-clock",
    STEADY.flatMap(({ at }) => [{ at }, { at: at + 5, thread: 2 }]),
    EVERY_10_MS,
  ],
  ["too few samples", "cpu-clock", STEADY.slice(0, 2), undefined],
  ["every fault", "page-faults", STEADY.map(({ at }) => ({ at, period: 1 })), undefined],
  ["a tracepoint", "sched:sched_switch", STEADY, undefined],
])("finds the period, if there is one, from %s", async (_, event, samples, period) => {
  const { origin } = await load(samples.map((each) => sample(event, each)).join(""));
  expect(origin.period).toEqual(period);
});

it.each([
  [126, undefined],
  [127, "cut stacks"],
  [128, undefined],
])("labels a stack of %d calls with %s", async (depth, label) => {
  const { rows } = await load(sample("cycles", { calls: CALL.repeat(depth) }));
  expect(rows[0].labels.unplaced).toBe(label);
});
