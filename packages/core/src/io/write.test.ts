import {
  linkSync,
  lstatSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Writable } from "node:stream";
import { defer, EMPTY, of, throwError } from "rxjs";
import { afterEach, beforeEach, expect, it } from "vitest";
import {
  createOutput,
  encodeText,
  type Exporter,
  metrics,
  type ProfileEvent,
  type Stacks,
  type Table,
  toBytes,
  write,
  writeAll,
} from "../index.js";

const table: Table = { kind: "table", origins: [], columns: [], rows: [] };

const exporterOf = (pieces: () => AsyncIterable<string>): Exporter<Table> => ({
  apiVersion: 1,
  name: "probe",
  accepts: ["table"],
  export: () => encodeText(pieces()),
});
const working = exporterOf(async function* () {
  yield "new";
});
const failing = exporterOf(async function* () {
  yield "half";
  throw new Error("oops");
});
const totals: Exporter<Stacks> = {
  apiVersion: 1,
  name: "totals",
  accepts: ["stacks"],
  export: ({ entries }) => encodeText([JSON.stringify(entries.map(({ values }) => values))]),
};

function twoSamples(source = "test") {
  const events: ProfileEvent[] = [];
  const sink = { next: (event: ProfileEvent) => void events.push(event) };
  const capture = createOutput({ format: "test", source, sink }).begin({
    metrics: [metrics.samples],
  });
  capture.sample({ values: [2] });
  capture.sample({ values: [3] });
  return of(...events);
}

let folder: string;
let path: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "profpipe-test-"));
  path = join(folder, "out");
  writeFileSync(path, "old");
});
afterEach(() => rmSync(folder, { recursive: true }));

function expectUntouched() {
  expect(readdirSync(folder)).toEqual(["out"]);
  expect(readFileSync(path, "utf8")).toBe("old");
}

it("replaces a file, through a link too", async () => {
  const link = join(folder, "link");
  symlinkSync(path, link);
  await write(table, working, link);
  expect(readFileSync(path, "utf8")).toBe("new");
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
});

it("leaves the old file when the source or the exporter fails", async () => {
  await expect(
    write(
      throwError(() => new Error("bad")),
      working,
      path,
    ),
  ).rejects.toThrow("bad");
  await expect(write(table, failing, path)).rejects.toThrow('"probe" failed: oops');
  expectUntouched();
});

it("leaves the old file when it is aborted halfway", async () => {
  const abort = new AbortController();
  const endless = exporterOf(async function* () {
    yield "first";
    abort.abort(new Error("stop"));
    for (;;) yield "more";
  });
  await expect(write(table, endless, path, { signal: abort.signal })).rejects.toThrow("stop");
  expectUntouched();
});

it("replaces none of several files unless all succeed", async () => {
  const targets = [
    { exporter: working, to: path },
    { exporter: failing, to: join(folder, "other") },
  ];
  await expect(writeAll(of(table), targets)).rejects.toThrow("oops");
  expectUntouched();
});

it("never overwrites an input, whatever it is called", async () => {
  const alias = join(folder, "alias");
  linkSync(path, alias);
  await expect(write(twoSamples(alias), totals, path)).rejects.toThrow("is an input");
});

it("says why a path cannot be written", async () => {
  await expect(write(table, working, join(folder, "no/such"))).rejects.toMatchObject({
    code: "unwritable",
  });
});

it.runIf(process.platform === "linux")("says that the disk is full", async () => {
  await expect(write(table, working, "/dev/full")).rejects.toThrow("the disk is full");
});

it("feeds several outputs from one subscription", async () => {
  let subscriptions = 0;
  const events = defer(() => (subscriptions++, twoSamples()));
  const other = join(folder, "other");
  await writeAll(events, [
    { exporter: totals, to: path },
    { exporter: totals, to: other },
  ]);
  expect([subscriptions, readFileSync(path, "utf8"), readFileSync(other, "utf8")]).toEqual([
    1,
    "[[5]]",
    "[[5]]",
  ]);
});

it("asks for no more than a slow stream has taken", async () => {
  let made = 0;
  let taken = 0;
  let lead = 0;
  const counting = exporterOf(async function* () {
    for (; made < 20; made++) yield "x";
  });
  const slow = new Writable({
    write(_chunk, _encoding, done) {
      setTimeout(() => {
        lead = Math.max(lead, made - taken++);
        done();
      });
    },
  });
  await write(table, counting, slow);
  expect([taken, lead]).toEqual([20, 0]);
});

it("writes an empty profile for no events", async () => {
  expect(Buffer.from(await toBytes(EMPTY, totals)).toString()).toBe("[]");
});

it("refuses what an exporter does not take", async () => {
  await expect(toBytes(twoSamples(), working)).rejects.toThrow("Put a reducer");
  await expect(toBytes(table, totals)).rejects.toThrow("not a table report");
  await expect(toBytes(of(table, table), working)).rejects.toThrow("one report only");
});
