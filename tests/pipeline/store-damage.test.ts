import {
  cpSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { basename, join, relative } from "node:path";
import { isProfpipeError, read } from "@profpipe/core";
import { foldedImporter } from "@profpipe/importer-folded";
import { folderStore } from "@profpipe/store";
import { weightsOf } from "@profpipe/testing";
import { describe, expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder, writerIn } from "../support/paths.js";
import { age, filesIn, flip, foldersIn, frozenStore } from "../support/store-files.js";

const folder = scratchFolder();
const newFolder = foldersIn(folder);
const file = writerIn(folder);
const inputs = [file("a.folded", "main;a 1500\n"), file("b.folded", "main;b 40\n")];
const TABLES = ["frames", "stacks", "samples", "captures"];
const UNLESS_IT_HANGS = { timeout: 60_000, killSignal: "SIGKILL" };
const fileOf = (store: string, table: string) => filesIn(join(store, table))[0];
const sumsOf = (store: string, selection = {}) =>
  weightsOf(folderStore(store).read(selection, { labels: [] }));
const flipFirstPage = (path: string) => flip(path, 8 * 30);
const failure = (path: string) => ({
  status: 2,
  stdout: "",
  stderr: expect.stringContaining(path),
});

describe("on the command line", () => {
  function storeOfOne() {
    const store = newFolder();
    profpipe(["store", "add", store, inputs[0]]);
    return store;
  }

  it.each(["again", "from a backup"])("a capture without its samples is mended %s", (way) => {
    const store = storeOfOne();
    const [backup, path] = [newFolder(store), fileOf(store, "samples")];
    rmSync(path);
    expect(profpipe(["top", store])).toMatchObject(failure(path));
    profpipe(["store", "add", store, way === "again" ? inputs[0] : `store:${backup}`]);
    expect(profpipeJson(["top", store]).total).toBe(1500);
  });

  it("a capture that got its time from the clock is mended with that time", async () => {
    const store = storeOfOne();
    const [{ time }] = await folderStore(store).list();
    flipFirstPage(fileOf(store, "samples"));
    profpipe(["store", "add", store, inputs[0], "--time", time]);
    expect(profpipeJson(["top", store]).total).toBe(1500);
  });

  it("copying goes on past a damaged capture, and names its file", () => {
    const [store, copy] = [storeOfOne(), newFolder()];
    const path = fileOf(store, "samples");
    profpipe(["store", "add", store, inputs[1]]);
    flipFirstPage(path);
    expect(profpipe(["store", "add", copy, `store:${store}`])).toMatchObject(failure(path));
    expect(profpipeJson(["top", copy]).total).toBe(40);
  });

  it("a day that is a link to nowhere is not passed over", () => {
    const store = storeOfOne();
    const links = TABLES.map((table) => join(store, table, "day=2026-03-01"));
    for (const link of links) symlinkSync(join(folder, "unmounted"), link);
    expect(profpipe(["top", store])).toMatchObject(failure("day=2026-03-01"));
  });

  it("compact names a lost file of captures, and keeps the others until told to drop them", () => {
    const store = storeOfOne();
    const path = fileOf(store, "captures");
    profpipe(["store", "add", store, inputs[1]]);
    rmSync(path);
    age(store);
    const before = filesIn(store);
    expect(profpipe(["top", store])).toMatchObject(failure(path));
    expect(profpipe(["store", "compact", store])).toMatchObject(failure(path));
    expect(filesIn(store)).toEqual(before);

    const { status, stderr } = profpipe(["store", "compact", store, "--drop-damaged"]);
    const gone = before.filter((each) => !filesIn(store).includes(each));
    expect([status, gone.length, gone.every((each) => stderr.includes(each))]).toEqual([
      0,
      3,
      true,
    ]);
    expect([stderr.includes("a.folded"), profpipeJson(["top", store]).total]).toEqual([true, 40]);
  });

  it("a changed value is an error", () => {
    const store = storeOfOne();
    const path = fileOf(store, "samples");
    const value = Buffer.from(new Float64Array([1500]).buffer).subarray(5);
    flip(path, 8 * readFileSync(path).indexOf(value));
    expect(profpipe(["top", store])).toMatchObject(failure(path));
  });

  it.each([
    ["damaged-hangs", "stacks"],
    ["damaged-throws", "captures"],
  ])("%s of layout 1 is an error that names its file in %s", (name, table) => {
    const store = join(root, "packages/sources/store/fixtures", name);
    expect(profpipe(["top", store], UNLESS_IT_HANGS)).toMatchObject(
      failure(`${fileOf(store, table)}: this file of the store is damaged`),
    );
  });

  it.each([
    ["a negative count of children", "stacks", 1064],
    ["another format's name", "captures", 2360],
    ["a value that decodes to nothing", "frames", 3320],
  ])("%s in layout 1 is an error", (_, table, bit) => {
    const store = newFolder(frozenStore(1));
    flip(fileOf(store, table), bit);
    expect(profpipe(["top", `store:${store}?kind=folded`], UNLESS_IT_HANGS)).toMatchObject(
      failure(fileOf(store, table)),
    );
  });

  it("a literal of negative length in layout 1 does not reach the decompressor", () => {
    const store = newFolder(frozenStore(1));
    const path = filesIn(join(store, "frames"))[1];
    flip(path, 33304);
    expect(profpipe(["top", `store:${store}?kind=julia`], UNLESS_IT_HANGS)).toMatchObject(
      failure(`${path}: this file of the store is damaged: its pages`),
    );
  });

  it.each([rmSync, truncateSync])("a marker after %o is named, and adding mends it", (harm) => {
    const store = storeOfOne();
    const marker = join(store, "profpipe-store.json");
    harm(marker);
    expect(profpipe(["top", `store:${store}`])).toMatchObject(failure(marker));
    profpipe(["store", "add", store, inputs[0]]);
    expect(profpipeJson(["top", store]).total).toBe(1500);
  });
});

describe.each(TABLES)("a merged file in %s", (table) => {
  const add = (store: string, input: string) =>
    folderStore(store).add([{ events: read(input, foldedImporter()) }]);

  it.each([rmSync, flipFirstPage])("is mended in each way after %o", async (harm) => {
    const whole = newFolder();
    for (const input of inputs) await add(whole, input);
    const unmerged = newFolder(whole);
    await folderStore(whole).compact();
    const listing = await folderStore(whole).list();
    const ways = [
      async (store: string, path: string) => {
        await add(store, inputs[0]);
        await expect(sumsOf(store)).rejects.toThrow(path);
        await add(store, inputs[1]);
      },
      (store: string) => folderStore(store).copy(folderStore(unmerged)),
      (store: string) => cpSync(unmerged, store, { recursive: true }),
      (store: string, path: string) => cpSync(join(whole, relative(store, path)), path),
    ];
    for (const mend of ways) {
      const store = newFolder(whole);
      const path = fileOf(store, table);
      harm(path);
      age(store);
      await expect(folderStore(store).compact()).rejects.toThrow(path);
      await mend(store, path);
      expect(await sumsOf(store)).toEqual({ "main;a": 1500, "main;b": 40 });
      await folderStore(store).compact();
      expect([await folderStore(store).list(), filesIn(store).length]).toEqual([listing, 5]);
    }
  });

  it.each([rmSync, truncateSync])("of layout 1 is mended from a backup after %o", async (harm) => {
    const store = newFolder(frozenStore(1));
    const [path, folded] = [fileOf(store, table), { labels: { kind: "folded" } }];
    harm(path);
    await expect(folderStore(store).compact()).rejects.toThrow(path);
    await folderStore(store).copy(folderStore(frozenStore(1)));
    expect(await sumsOf(store, folded)).toEqual(await sumsOf(frozenStore(1), folded));
    await folderStore(store).compact();
    expect(await folderStore(store).list()).toEqual(await folderStore(frozenStore(1)).list());
    expect(filesIn(store).filter((each) => /^\d{9,19}\./.test(basename(each)))).toEqual([]);
  });

  it.each([1, 2])("of layout %i cannot be swapped for another", async (version) => {
    const store = newFolder(frozenStore(version));
    const [path, other] = filesIn(join(store, table));
    cpSync(other, path);
    await expect(sumsOf(store, { labels: { kind: "folded" } })).rejects.toThrow(path);
  });
});

describe.each([1, 2])("a sweep of the frozen store of layout %i", (version) => {
  /** For each file. Raise it for a longer search. */
  const FLIPS = Number(process.env.STORE_FLIPS ?? 12);

  it("never changes a total or a listing", { timeout: FLIPS * 10_000 }, async () => {
    const store = newFolder(frozenStore(version));
    // No id of layout 1 covers a capture's name or its time of day.
    const covered = ({ id, labels, time }) => JSON.stringify([id, labels, time.slice(0, 10)]);
    const queries = [
      async () => {
        const listing = await folderStore(store).list();
        return version === 1 ? listing.map(covered).sort() : listing;
      },
      () => sumsOf(store, { labels: { kind: "folded" } }),
      () => sumsOf(store, { labels: { kind: ["julia", "zig", "heap"] } }),
    ];
    const expected = await Promise.all(queries.map((query) => query()));
    let [seed, errors] = [version, 0];
    const random = (below: number) => (seed = (seed * 48271) % 2147483647) % below;

    for (const path of filesIn(store)) {
      const [bytes, bits] = [readFileSync(path), 8 * statSync(path).size];
      const flipped =
        FLIPS < bits ? Array.from({ length: FLIPS }, () => random(bits)) : Array(bits).keys();
      const harms = [
        ...[...flipped].map((bit) => [`bit ${bit}`, () => flip(path, bit)]),
        ["missing", () => rmSync(path)],
        ["cut", () => truncateSync(path, random(bytes.length))],
      ];
      for (const [name, harm] of harms) {
        harm();
        for (const [i, query] of queries.entries()) {
          const result = await query().catch((error) => error);
          if (!isProfpipeError(result)) expect(result, `${path}, ${name}`).toEqual(expected[i]);
          else expect(result.message, name).toContain(path);
          errors += Number(isProfpipeError(result));
        }
        writeFileSync(path, bytes);
      }
    }
    expect(errors).toBeGreaterThan(FLIPS);
  });
});
