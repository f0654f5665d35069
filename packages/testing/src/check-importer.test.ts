import { createHeapBuilder, EdgeKind, type Importer, metrics } from "@profpipe/core";
import { describe, expect, test } from "vitest";
import { checkImporter, ConformanceError, parseStack } from "./index.js";

const fileOf = (text: string) => ({ name: "run.ticks", data: new TextEncoder().encode(text) });
const sample = fileOf("ticks v1\nmain;parse 30\nmain;café 12\nmain;render;paint 7\nend\n");

async function readTicks(
  input,
  out,
  { lines = input.lines, emit = (init) => init, end = true } = {},
) {
  const capture = out.begin({ metrics: [metrics.samples] });
  let ended = false;
  await lines((line, number, terminated) => {
    if (number === 1 || (ended = line === "end")) return;
    if (!terminated) input.truncated("the last line is not whole");
    const [stack, count] = line.split(" ");
    capture.sample(emit({ stack: parseStack(out, stack), values: [Number(count)] }));
  });
  if (end && !ended) input.truncated("expected end");
}

const sound: Importer = {
  apiVersion: 1,
  name: "ticks",
  detect: ({ text }) => text.startsWith("ticks v1"),
  read: (input, out) => readTicks(input, out),
};

/** The sound importer with one thing changed. */
const reading = (how) => ({ read: (input, out) => readTicks(input, out, how(input, out)) });
const emitting = (emit) => reading(() => ({ emit }));
const allocating = (declared, init) => ({
  read: async (_, out) => out.begin({ metrics: declared }).allocation(init),
});

async function visitText(decode, input, visit) {
  let text = "";
  for await (const chunk of input.chunks()) text += decode(chunk);
  const lines = text.split("\n");
  lines.forEach((line, i) => line && visit(line, i + 1, i < lines.length - 1));
}

function failureOf(change, options = {}, samples = [sample]): Promise<ConformanceError> {
  return checkImporter({ ...sound, ...change }, samples, options).then(
    () => expect.unreachable("the kit passed a broken importer"),
    (error) => error,
  );
}

test("passes a sound importer", async () => {
  await expect(checkImporter(sound, [sample])).resolves.toBeUndefined();
});

describe("fails an importer that", () => {
  const sticky = /^ticks/g;
  const values = [0];
  let seen = 0;

  test.each([
    ["has another API version", "shape", { apiVersion: 2 }, /API version 2/],
    ["misses its own file", "detection", { detect: () => false }, /run\.ticks/],
    ["claims every file", "detection", { detect: () => true }, /an empty file/],
    [
      "throws on other files",
      "detection",
      { detect: ({ text }) => !!JSON.parse(text) },
      /SyntaxError/,
    ],
    ["detects asynchronously", "detection", { detect: async () => false }, /Promise/],
    [
      "detects with state",
      "detection",
      { detect: ({ text }) => sticky.test(text) },
      /true, and then false/,
    ],
    ["refuses its sample", "events", { read: async (input) => input.fail("no") }, /"malformed"/],
    ["emits nothing", "events", { read: async () => {} }, /at least one event/],
    ["emits NaN", "events", emitting((init) => ({ ...init, values: [NaN] })), /figure NaN/],
    [
      "emits text for a number",
      "events",
      emitting((init) => ({ ...init, values: ["3"] })),
      /figure "3"/,
    ],
    [
      "emits too many values",
      "events",
      emitting((init) => ({ ...init, values: [1, 2] })),
      /2 values for 1/,
    ],
    [
      "makes its own labels",
      "events",
      emitting((init) => ({ ...init, labels: { a: 1 } })),
      /out\.labels/,
    ],
    [
      "makes its own stacks",
      "events",
      emitting((init) => ({ ...init, stack: ["main"] })),
      /out\.stack/,
    ],
    [
      "gives a line as text",
      "events",
      reading((_, out) => ({
        emit: (init) => ({
          ...init,
          stack: out.stack([out.frame({ func: { name: "f" }, line: "3" })]),
        }),
      })),
      /position "3"/,
    ],
    [
      "writes to an array that it has emitted",
      "events",
      emitting((init) => ({ ...init, values: Object.assign(values, init.values) })),
      /from \[30\] to \[7\]/,
    ],
    [
      "counts time in ms",
      "events",
      allocating([{ name: "time", unit: "ms" }], { bytes: 1 }),
      /nanoseconds/,
    ],
    [
      "allocates less than nothing",
      "events",
      allocating([metrics.bytes], { bytes: -8 }),
      /-8 bytes/,
    ],
    [
      "frees without a live metric",
      "events",
      allocating([metrics.bytes], { bytes: 8, action: "free" }),
      /live_bytes/,
    ],
    [
      "has an edge to nowhere",
      "events",
      {
        read(_, out) {
          const builder = createHeapBuilder();
          builder.edge(builder.object(builder.shape({ type: "table" }), 8), 5, EdgeKind.field);
          return out.begin({ metrics: [metrics.bytes], hasStacks: false }).heap(builder.build());
        },
      },
      /builder\.edge/,
    ],
    [
      "allocates in a metric of samples",
      "events",
      allocating([metrics.samples], { bytes: 8 }),
      /emit samples/,
    ],
    [
      "keeps state between reads",
      "reuse",
      emitting((init) => ({ ...init, values: [++seen] })),
      /inside read/,
    ],
    [
      "decodes each chunk alone",
      "chunks",
      reading((input) => ({
        lines: (visit) => visitText((chunk) => new TextDecoder().decode(chunk), input, visit),
      })),
      /byte 32 of/,
    ],
    [
      "writes to its chunks",
      "chunks",
      reading((input) => {
        const decoder = new TextDecoder();
        const decode = (chunk) => [decoder.decode(chunk, { stream: true }), chunk.fill(0)][0];
        return { lines: (visit) => visitText(decode, input, visit) };
      }),
      /change at byte 0/,
    ],
    [
      "goes by the file's ending",
      "gzip",
      {
        read: async (input, out) =>
          input.name.endsWith(".ticks") ? readTicks(input, out) : input.fail("no"),
      },
      /run\.ticks\.gz/,
    ],
    [
      "ignores a missing end",
      "truncation",
      reading(() => ({ end: false })),
      /silent success[^]*openEnded/,
    ],
    [
      "crashes on a cut line",
      "truncation",
      reading((input) => ({
        lines: (visit) =>
          input.lines((line, n) => visit(line === "end" ? line : /.+ \w+/.exec(line)[0], n, true)),
      })),
      /"plugin"/,
    ],
    [
      "calls a cut file malformed",
      "truncation",
      { read: (input, out) => readTicks({ ...input, truncated: input.fail }, out) },
      /--partial/,
    ],
    [
      "does not await its input",
      "closing",
      { read: async (input, out) => void readTicks(input, out).catch(() => {}) },
      /lines\(\) was still running/,
    ],
  ])("%s", async (_, check, change, message) => {
    const error = await failureOf(change);
    expect(error).toBeInstanceOf(ConformanceError);
    expect(error.failures.map((failure) => failure.check)).toEqual([check]);
    expect(error.message).toMatch(message);
  });

  test("swallows errors", async () => {
    const read = (input, out) => readTicks(input, out).catch(() => {});
    const { failures } = await failureOf({ read }, { openEnded: true });
    expect(failures).toMatchObject([{ check: "gzip", got: "success, with 3 events" }]);
  });

  test("does not end when it is cancelled", async () => {
    const read = (input, out) =>
      readTicks(input, out).catch((error) =>
        error.name === "AbortError" ? new Promise(() => {}) : Promise.reject(error),
      );
    const { failures } = await failureOf({ read }, { timeout: 3000 });
    expect(failures).toMatchObject([{ check: "cancellation" }]);
  });

  test("claims a file that is named as another format's", async () => {
    const others = [{ ...fileOf("ticks v1000\n"), name: "newer.ticks" }];
    expect((await failureOf({}, { others })).message).toContain("newer.ticks");
  });
});

test("lets a format without an end mark miss a cut", async () => {
  const importer = { ...sound, ...reading(() => ({ end: false })) };
  await expect(checkImporter(importer, [sample], { openEnded: true })).resolves.toBeUndefined();
});

test("says what it did, what it expected, what it got and what to change", async () => {
  const { message } = await failureOf(emitting((init) => ({ ...init, values: [NaN] })));
  expect(message.split("\n")).toEqual([
    'The importer "ticks" fails a check.',
    "",
    "[events] Read run.ticks.",
    "  Expected: well-formed events",
    "  Got:      event 1 has the figure NaN",
    "  Fix:      Convert text with Number(), and call input.fail() if the result is not finite.",
  ]);
});
