import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { firstValueFrom, lastValueFrom, map, toArray } from "rxjs";
import { afterAll, describe, expect, it, vi } from "vitest";
import {
  type Importer,
  metrics,
  read,
  type ReadOptions,
  type Sample,
  type Source,
} from "../index.js";

/** One sample for each line, named after it. */
function linesImporter(overrides: Partial<Importer<Sample>> = {}): Importer<Sample> {
  return {
    apiVersion: 1,
    name: "lines",
    whyEmpty: "Switch it on.",
    detect: () => true,
    async read(input, out) {
      const capture = out.begin({ metrics: [metrics.samples] });
      await input.lines((name) => {
        if (name === "bad") input.fail("a bad line");
        capture.sample({ stack: out.stack([out.frame({ func: { name } })]), values: [1] });
      });
    },
    ...overrides,
  };
}

const namesIn = (
  source: Source | Source[],
  options?: ReadOptions,
  importers: Importer | Importer[] = linesImporter(),
) =>
  lastValueFrom(
    read(source, importers, options).pipe(
      map(({ stack }) => stack?.frame.func.name),
      toArray(),
    ),
  );

async function* inChunks(bytes: Uint8Array, size: number) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

const folder = mkdtempSync(join(tmpdir(), "profpipe-test-"));
afterAll(() => rmSync(folder, { recursive: true }));

describe("lines", () => {
  const encodings: Record<string, (text: string) => Buffer> = {
    "UTF-8": (text) => Buffer.from(text),
    "UTF-8 with a mark": (text) => Buffer.from(`\ufeff${text}`),
    "UTF-16 LE": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
    "UTF-16 BE": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
    "gzipped UTF-16": (text) => gzipSync(Buffer.from(`\ufeff${text}`, "utf16le")),
  };

  it.each(Object.keys(encodings))("are the same in %s, with any line ends and chunks", (name) => {
    const line = fc.string({ unit: fc.constantFrom("x", " ", "é", "語", "😀") });
    return fc.assert(
      fc.asyncProperty(
        fc.array(line),
        fc.constantFrom("\n", "\r\n", "\r"),
        fc.boolean(),
        fc.integer({ min: 1, max: 30 }),
        async (middle, end, terminated, size) => {
          const lines = ["the first line of all", ...middle, "last"];
          const bytes = encodings[name](lines.join(end) + (terminated ? end : ""));
          expect(await namesIn(inChunks(bytes, size))).toEqual(lines);
        },
      ),
      { seed: 2, numRuns: 60 },
    );
  });

  it("fail with the file and the line", async () => {
    const path = join(folder, "with space.txt");
    writeFileSync(path, "a\n\nbad\n");
    await expect(namesIn(path)).rejects.toThrow(`${path}, line 3: a bad line`);
  });

  it("are refused past the limit, without reading on for ever", async () => {
    async function* endless() {
      for (;;) yield new Uint8Array(100).fill(0x61);
    }
    await expect(namesIn(endless(), { limits: { tokenBytes: 1000 } })).rejects.toMatchObject({
      code: "limit",
    });
  });
});

describe("gzip", () => {
  const lines = Array.from({ length: 20_000 }, (_, i) => `line ${i}`);
  const zipped = gzipSync(`${lines.join("\n")}\n`);

  it("that is cut short is truncated, and gives its whole lines as a partial result", async () => {
    const half = zipped.subarray(0, zipped.length / 2);
    await expect(namesIn(half)).rejects.toMatchObject({ code: "truncated" });

    const reading = read(half, linesImporter(), { partial: true });
    const events = await lastValueFrom(reading.pipe(toArray()));
    expect(events.length).toBeGreaterThan(5000);
    expect(events.map(({ stack }) => stack?.frame.func.name)).toEqual(
      lines.slice(0, events.length),
    );
    expect(reading.captures).toMatchObject([{ partial: true, warnings: [{ code: "partial" }] }]);
  });

  it("with a wrong checksum is malformed, even if the importer stops early", async () => {
    const damaged = Buffer.from(zipped);
    damaged[damaged.length - 6] ^= 1;
    const lazy = linesImporter({ read: async () => {} });
    await expect(namesIn(damaged, {}, lazy)).rejects.toMatchObject({ code: "malformed" });
  });

  it("of several members is read whole", async () => {
    expect(await namesIn(Buffer.concat([gzipSync("a\n"), gzipSync("b\n")]))).toEqual(["a", "b"]);
    const padded = [gzipSync("a\n"), Buffer.alloc(600_000), gzipSync("b\n"), Buffer.alloc(3)];
    expect(await namesIn(Buffer.concat(padded))).toEqual(["a", "b"]);
  });

  it("reads a header with every optional field, a byte at a time", async () => {
    const plain = gzipSync("a\n");
    const fields = Buffer.from("\x02\0xyname\0comment\0cc");
    const bytes = Buffer.concat([plain.subarray(0, 10), fields, plain.subarray(10), plain]);
    bytes[3] = 2 | 4 | 8 | 16;
    async function* dribble() {
      for (const byte of bytes) yield Uint8Array.of(byte);
    }
    expect(await namesIn(dribble())).toEqual(["a", "a"]);
  });

  it("is refused when it unzips past the limit", async () => {
    await expect(namesIn(zipped, { limits: { unzippedBytes: 1000 } })).rejects.toMatchObject({
      code: "limit",
    });
  });
});

describe("detection", () => {
  const named = (name: string, verdict: boolean | "maybe") =>
    linesImporter({ name, detect: () => verdict });
  const formatOf = async (importers: Importer[], options?: ReadOptions, text = "x\n") =>
    (await firstValueFrom(read(Buffer.from(text), importers, options))).origin.format;

  it("prefers a sure importer to an unsure one", async () => {
    expect(await formatOf([named("a", "maybe"), named("b", true), named("c", false)])).toBe("b");
  });

  it("asks for the format on a tie, and obeys it", async () => {
    const importers = [named("a", true), named("b", true)];
    await expect(formatOf(importers)).rejects.toMatchObject({ code: "ambiguous-format" });
    expect(await formatOf(importers, { format: "b" })).toBe("b");
  });

  it("detects within a family", async () => {
    const importers = [named("x-a", false), named("x-b", "maybe"), named("y", true)];
    expect(await formatOf(importers, { format: "x" })).toBe("x-b");
  });

  it("looks further when the beginning says nothing", async () => {
    const late = linesImporter({ name: "late", detect: ({ text }) => text.includes("REPORT") });
    expect(await formatOf([late], {}, `${"noise\n".repeat(50_000)}REPORT\n`)).toBe("late");
  });

  it("says what an unknown input begins with, or what it is", async () => {
    await expect(formatOf([named("a", false)], {}, "hello")).rejects.toThrow('begins with "hello"');
    const identify = () => ({ what: "a poem" });
    await expect(formatOf([named("a", false)], { identify })).rejects.toThrow("this is a poem");
  });
});

it("reads several inputs in order, and lists their captures, empty ones too", async () => {
  const sources = ["a\nb\n", "", "c\n"].map((text, i) => ({
    name: `n${i}`,
    data: Buffer.from(text),
  }));
  const reading = read(sources, linesImporter());
  await lastValueFrom(reading);
  expect(reading.captures.map(({ origin, events }) => [origin.source, events])).toEqual([
    ["n0", 2],
    ["n1", 0],
    ["n2", 1],
  ]);
  expect(reading.captures[1].warnings[0].message).toContain("Switch it on.");
});

it("closes a stream that has gone quiet when the subscriber leaves", async () => {
  const stream = new PassThrough();
  stream.write("a line that is long enough to tell its encoding\n");
  await firstValueFrom(read(stream, linesImporter()));
  await vi.waitFor(() => expect(stream.destroyed).toBe(true), { timeout: 30_000 });
});

it.each([
  [join(folder, "absent"), "no such file"],
  [folder, "it is a folder"],
])("says why %s cannot be read", async (path, reason) => {
  await expect(namesIn(path)).rejects.toMatchObject({
    code: "unreadable",
    reason: expect.stringContaining(reason),
  });
});

it("names an importer that throws an error of its own, or has the wrong version", async () => {
  const broken = linesImporter({ read: () => Promise.reject(new TypeError("oops")) });
  await expect(namesIn(Buffer.from("a"), {}, broken)).rejects.toThrow('"lines" failed: oops');
  const future = { ...linesImporter(), apiVersion: 2 } as unknown as Importer;
  await expect(namesIn(Buffer.from("a"), {}, future)).rejects.toThrow(
    '"lines" has the API version 2',
  );
});

it("opens a file option, and checks the type of the others", async () => {
  const path = join(folder, "names.txt.gz");
  writeFileSync(path, gzipSync("from the option\n"));
  const importer = linesImporter({
    options: {
      names: { type: "file", description: "" },
      depth: { type: "number", description: "" },
    },
    read: async (_input, out, options) =>
      linesImporter().read((await options.file("names"))!, out, options),
  });
  expect(await namesIn(Buffer.from("a"), { options: { names: path } }, importer)).toEqual([
    "from the option",
  ]);
  await expect(
    namesIn(Buffer.from("a"), { options: { depth: "deep" } }, importer),
  ).rejects.toMatchObject({ code: "usage" });
});

it.each([undefined, null, 7, {}])("says that %j is nothing to read", async (source) => {
  await expect(lastValueFrom(read(source as Source, linesImporter()))).rejects.toMatchObject({
    code: "usage",
    message: expect.stringContaining("expected a path"),
  });
});
