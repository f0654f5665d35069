import { encodeText, ProfpipeError } from "@profpipe/core";
import { expect, test } from "vitest";
import { checkExporter, stackText } from "./index.js";

const linesOf = ({ entries }) =>
  entries.map(({ stack, values }) => `${stackText(stack)} ${values}\n`);
const sound = {
  apiVersion: 1,
  name: "lines",
  accepts: ["stacks"],
  export: (report) => encodeText(linesOf(report)),
};

const doing = (action) => ({
  export(report) {
    action(report);
    return sound.export(report);
  },
});
const yielding = (chunks) => ({
  async *export() {
    yield* chunks();
  },
});
const depthOf = (stack) => (stack ? 1 + depthOf(stack.parent) : 0);
let exports = 0;

function* reusedBuffer() {
  const buffer = new Uint8Array(1);
  for (const byte of [65, 66]) yield buffer.fill(byte);
}

function groupInObject({ entries }) {
  const groups = {};
  for (const { stack } of entries) (groups[stack?.frame.func.name] ??= []).push(stack);
}

test("passes a sound exporter", async () => {
  await expect(checkExporter(sound)).resolves.toBeUndefined();
});

test.each([
  ["accepts nothing", "shape", { accepts: [] }],
  ["writes nothing", "output", yielding(() => [])],
  ["yields strings", "output", yielding(() => ["text"])],
  ["is binary without saying so", "output", yielding(() => [Uint8Array.of(0xff)])],
  ["writes to a chunk that it has yielded", "output", yielding(reusedBuffer)],
  ["sorts the report in place", "output", doing(({ entries }) => entries.reverse())],
  ["keeps state", "reuse", { export: () => encodeText([String(++exports)]) }],
  ["counts on a first entry", "empty", doing(({ entries }) => entries[0].values)],
  ["keys an object by names", "names", doing(groupInObject)],
  ["recurses", "depth", doing(({ entries }) => entries.map(({ stack }) => depthOf(stack)))],
  [
    "crashes on a negative",
    "signs",
    doing(({ entries }) => entries.map(({ values }) => "#".repeat(values[1]))),
  ],
])("fails an exporter that %s", async (_, check, change) => {
  await expect(checkExporter({ ...sound, ...change })).rejects.toMatchObject({
    failures: [{ check }],
  });
});

test("lets an exporter refuse what its format cannot hold", async () => {
  const refusing = doing(({ diff }) => {
    if (diff) throw new ProfpipeError("usage", "this format has no diffs");
  });
  await expect(checkExporter({ ...sound, ...refusing })).resolves.toBeUndefined();
});
