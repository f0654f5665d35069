import { gunzipSync } from "node:zlib";
import { collectStacks, metrics, toBytes } from "@profpipe/core";
import { checkExporter, emit, parseStack, samples } from "@profpipe/testing";
import fc from "fast-check";
import { lastValueFrom } from "rxjs";
import { expect, test } from "vitest";
import { gzip } from "./gzip.js";
import { pprof } from "./index.js";

// A decoder on BigInt that shares nothing with the encoder, so that it can vouch for its numbers.
function varints(bytes) {
  let at = 0;
  const next = () => {
    let value = 0n;
    for (let shift = 0n, byte = 0x80; byte >= 0x80; shift += 7n) {
      value |= BigInt((byte = bytes[at++]) & 0x7f) << shift;
    }
    return Number(BigInt.asIntN(64, value));
  };
  return { next, more: () => at < bytes.length, take: (n) => bytes.subarray(at, (at += n)) };
}

function fieldsOf(bytes) {
  const fields = Array.from({ length: 16 }, () => []);
  for (const reader = varints(bytes); reader.more();) {
    const tag = reader.next();
    fields[tag >> 3].push(tag & 7 ? reader.take(reader.next()) : reader.next());
  }
  return fields;
}

function packed(bytes) {
  const list = [];
  for (const reader = varints(bytes); reader.more();) list.push(reader.next());
  return list;
}

async function profileOf(source, options = {}) {
  const profile = fieldsOf(gunzipSync(await toBytes(source, pprof(options))));
  const text = (index = 0) => profile[6][index].toString();
  const table = (field) => new Map(profile[field].map(fieldsOf).map((row) => [row[1][0], row]));
  const [locations, functions] = [table(4), table(5)];
  const nameAt = (id) => text(functions.get(fieldsOf(locations.get(id)[4][0])[1][0])[2][0]);
  const typeOf = (type) => `${text(type[1][0])}/${text(type[2][0])}`;
  return {
    types: profile[1].map(fieldsOf).map(typeOf),
    defaultType: text(profile[14][0]),
    period: `${profile[12][0]} ${typeOf(fieldsOf(profile[11][0]))}`,
    comments: profile[13].map(text).filter((comment) => !comment.startsWith("#")),
    systemNames: [...functions.values()].flatMap((func) => func[3]),
    samples: profile[2].map(fieldsOf).map((sample) => ({
      stack: packed(sample[1][0]).map(nameAt),
      values: packed(sample[2][0]),
      labels: Object.fromEntries(
        sample[3]
          .map(fieldsOf)
          .map((label) => [text(label[1][0]), label[3][0] ?? text(label[2][0])]),
      ),
    })),
  };
}

test("conforms", () => checkExporter(pprof()));

test("stacks are innermost first, and an empty one has a frame", async () => {
  expect(await profileOf(samples("main;Array<Int> 3\n- 2\nidle 0"))).toMatchObject({
    systemNames: [],
    samples: [
      { stack: ["Array<Int>", "main"], values: [3] },
      { stack: ["(none)"], values: [2] },
    ],
  });
});

test("every safe integer is exact, of either sign", async () => {
  const edges = [7, 14, 28, 31, 32, 33, 35, 52].flatMap((bits) => [2 ** bits - 1, 2 ** bits]);
  const random = fc.sample(fc.maxSafeNat(), { seed: 1, numRuns: 200 }).filter(Boolean);
  const values = [...edges, ...random, Number.MAX_SAFE_INTEGER].flatMap((value) => [value, -value]);
  const profile = await profileOf(samples(values.map((value, i) => `f${i} ${value}`).join("\n")));
  expect(profile.samples.flatMap((sample) => sample.values)).toEqual(values);
  expect(profile.comments).toEqual([expect.stringContaining("negative")]);
});

test("refuses a value beyond 64 bits", async () => {
  await expect(profileOf(samples("a 1e19"))).rejects.toMatchObject({ code: "unwritable" });
});

test("rounding keeps the total, and each function's self value within 1", async () => {
  const text = Array.from({ length: 100 }, (_, i) => `c${i};${"ab"[i % 2]} 0.5`).join("\n");
  const profile = await profileOf(samples(text));
  const self = (name) => profile.samples.filter(({ stack }) => stack[0] === name).length;
  expect([self("a"), self("b")]).toEqual([25, 25]);
  expect(profile.samples.every(({ values }) => values[0] === 1)).toBe(true);
  expect(profile.comments).toEqual(["Rounded to whole numbers."]);
});

test("memory has pprof's names, counts first and the default last", async () => {
  const { bytes, count, liveBytes, liveCount } = metrics;
  const origin = { metrics: [liveBytes, bytes, count, liveCount] };
  expect(await profileOf(samples("a 1 2 3 4", origin))).toMatchObject({
    types: ["alloc_objects/count", "inuse_objects/count", "alloc_space/bytes", "inuse_space/bytes"],
    defaultType: "inuse_space",
    samples: [{ values: [3, 4, 2, 1] }],
  });
  const events = samples("a 1 2", { metrics: [bytes, count] });
  const heap = { ...(await lastValueFrom(events.pipe(collectStacks()))), heap: true };
  expect((await profileOf(heap)).types).toEqual(["inuse_objects/count", "inuse_space/bytes"]);
});

test("the period has one type, whether or not a capture states it", async () => {
  const period = { value: 1e6, unit: "nanoseconds" };
  expect((await profileOf(samples("a 1", { period }))).period).toBe("1000000 cpu/nanoseconds");
  expect((await profileOf(samples("a 1"))).period).toBe("0 cpu/nanoseconds");
});

test("a label is text if any of its numbers would be lost", async () => {
  const events = emit((out) => {
    const capture = out.begin({ metrics: [metrics.bytes, metrics.count] });
    for (const category of [0, 1]) {
      const labels = out.labels({ category, thread: -7, note: "", "pprof::x": "y" });
      capture.allocation({ stack: parseStack(out, "a"), type: "T", bytes: 8, labels });
    }
  });
  expect((await profileOf(events)).samples.map(({ labels }) => labels)).toEqual([
    { category: "0", thread: -7, type: "T", pprof_x: "y" },
    { category: "1", thread: -7, type: "T", pprof_x: "y" },
  ]);
});

test("only names that clash gain their place, unless all are asked for", async () => {
  const events = samples("f@a;f@b;g@a;@a#3 1");
  const stackOf = async (options) => (await profileOf(events, options)).samples[0].stack;
  expect(await stackOf({})).toEqual(["(anonymous) (a:3)", "g", "f (b)", "f (a)"]);
  expect((await stackOf({ qualifyNames: true }))[1]).toBe("g (a)");
});

test("a diff is the new samples and the negated base", async () => {
  const after = await lastValueFrom(samples("a 5\ngone 0").pipe(collectStacks()));
  const entries = after.entries.map((entry) => ({ ...entry, before: [2] }));
  expect((await profileOf({ ...after, entries, diff: true })).samples).toEqual([
    { stack: ["a"], values: [5], labels: {} },
    { stack: ["a"], values: [-2], labels: { "pprof::base": "true" } },
    { stack: ["gone"], values: [-2], labels: { "pprof::base": "true" } },
  ]);
});

test("a large profile comes whole, in several chunks", async () => {
  const long = "f".repeat(500);
  const text = Array.from({ length: 2000 }, (_, i) => `main;${long}${i} 1`).join("\n");
  const { samples: written } = await profileOf(samples(text));
  expect(written).toHaveLength(2000);
  expect(written.at(-1).stack).toEqual([`${long}1999`, "main"]);
});

test("gzip pulls no further ahead than its reader, and stops with it", async () => {
  let pulled = 0;
  let stop;
  const stopped = new Promise((resolve) => (stop = resolve));
  function* endless() {
    try {
      for (; ; pulled++) yield crypto.getRandomValues(new Uint8Array(1 << 16));
    } finally {
      stop();
    }
  }
  for await (const chunk of gzip(endless())) if (chunk.length > 0) break;
  await stopped;
  expect(pulled).toBeLessThan(10);
});
