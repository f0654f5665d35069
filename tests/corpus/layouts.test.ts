import { existsSync } from "node:fs";
import { basename } from "node:path";
import { collectStacks, framesOf, read, toBytes } from "@profpipe/core";
import { hashlinkLayout, heapstatLayout, luauLayout } from "@profpipe/exporter-layouts";
import { hashlinkTrack } from "@profpipe/importer-hashlink";
import { luauCpu, luauHeap } from "@profpipe/importer-luau";
import { flat } from "@profpipe/reducer-flat";
import { lastValueFrom } from "rxjs";
import { describe, expect, it } from "vitest";
import { corpusFiles, textOf } from "../support/paths.js";

const named = (paths) => paths.map((path) => [basename(path), path]);
const print = async (source, layout) => new TextDecoder().decode(await toBytes(source, layout));

describe("heapstat", () => {
  // heapstat crashes on midsweep, and large adds only time.
  const dumps = corpusFiles("luau/heap", /^(?!midsweep|large)[^.]*(\.501)?\.json/);
  const ROW = /^(.*?) +(\d+) bytes +(\d+) objects$/;

  /** heapstat counts the dump's filler: a userdata of 0 bytes in the first category. */
  function withoutFiller(text, firstCategory) {
    return text
      .split("\n")
      .map((line) => {
        const [, name, , count] = ROW.exec(line) ?? [];
        if (name !== "userdata" && name !== firstCategory) return line;
        const fewer = String(count - 1).padStart(Math.max(5, String(count - 1).length));
        return count === "1" ? undefined : line.replace(/ +\d+ objects$/, ` ${fewer} objects`);
      })
      .filter((line) => line !== undefined);
  }

  it.each(named(dumps))("%s", async (_, path) => {
    const stem = path.replace(/\.json.*/, "");
    const reference = [".repaired.heapstat.txt", ".heapstat.txt"]
      .map((end) => stem + end)
      .find(existsSync);
    const firstCategory = /"0":\{"name":"(.*?)"/.exec(textOf(path))?.[1] ?? "0";
    const expected = withoutFiller(textOf(reference), firstCategory);
    const lines = (await print(read(path, luauHeap()).pipe(flat()), heapstatLayout())).split("\n");
    const bytesOf = (line) => ROW.exec(line)?.[2] ?? line;
    expect(lines.map(bytesOf)).toEqual(expected.map(bytesOf));
    expect(lines.toSorted()).toEqual(expected.toSorted());
  });
});

describe("luau", () => {
  it.each(named(corpusFiles("luau/cpu", /\.out$/)))("%s", async (_, path) => {
    // The sample count and the collector's phases are not in the file.
    const expected = textOf(path.replace(/out$/, "stdout.txt"))
      .replace(/written to \S+/, `written to ${path}`)
      .replace(/ \d+ samples,/, "")
      .replace(/(?<=%\)),.*/, "");
    expect(await print(read(path, luauCpu()), luauLayout())).toBe(expected);
  });
});

describe("hashlink", () => {
  const dumps = ["track", "alloc2017"].flatMap((each) => corpusFiles(`hashlink/${each}`, /\.dump/));

  async function weightsOf(source) {
    const events = read(source, hashlinkTrack());
    const { entries, metrics } = await lastValueFrom(events.pipe(collectStacks({ from: events })));
    const rows = entries.map(({ stack, labels, values }) => {
      const frames = framesOf(stack).map(({ func, line }) => [func.name, func.file, line]);
      return JSON.stringify([frames, labels, values]);
    });
    return { metrics, rows: rows.sort() };
  }

  /** The dump's header lines, and its rows with those of equal text added up. */
  function tally(text) {
    const sums = new Map();
    for (const block of text.trimEnd().split(/\n(?!\t)/)) {
      const [, kind, count, rest] = /^([a-z]*) *(\d*)(.*)/s.exec(block);
      const key = kind + rest.replace(/\(-?\d+ bytes\)/, "");
      const [calls, bytes] = sums.get(key) ?? [0, 0];
      // HashLink's own byte counts wrap at 32 bits.
      sums.set(key, [
        calls + Number(count),
        (bytes + Number(/\((-?\d+) bytes/.exec(rest)?.[1] ?? 0)) | 0,
      ]);
    }
    return sums;
  }

  it.each(named(dumps))("%s reads back, and has the rows of the original", async (name, path) => {
    const bytes = await toBytes(read(path, hashlinkTrack()), hashlinkLayout());
    expect(await weightsOf(bytes)).toEqual(await weightsOf(path));
    const ours = tally(new TextDecoder().decode(bytes));
    if (name.startsWith("no-header")) ours.delete(" total allocs ");
    expect(ours).toEqual(tally(textOf(path)));
  });
});
