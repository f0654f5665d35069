import { basename } from "node:path";
import { read, valueOf } from "@profpipe/core";
import { hashlink } from "@profpipe/importer-hashlink";
import { flat } from "@profpipe/reducer-flat";
import { from, lastValueFrom, toArray } from "rxjs";
import { describe, expect, test } from "vitest";
import { corpus, corpusFiles, jsonOf } from "../support/paths.js";

const named = (paths) => paths.map((path) => [basename(path), path]);
const answerOf = (path) => jsonOf(path.replace(/\.\w+\.dump(\.gz)?$/, ".expected.json"));
const sum = (events, metric) => events.reduce((total, event) => total + valueOf(event, metric), 0);
const mapValues = (object, f) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, f(value)]));

async function load(path, options) {
  const reading = read(path, hashlink(options));
  const events = await lastValueFrom(reading.pipe(toArray()));
  const [capture] = reading.captures;
  return { ...capture, events, codes: capture.warnings.map(({ code }) => code) };
}

/** A column of the flat table, by name. Two rows with one name would be one function split. */
async function column(events, name, options, nameOf = (row) => row.name) {
  const { rows } = await lastValueFrom(from(events).pipe(flat(options)));
  const pairs = rows.filter((row) => row[name] > 0).map((row) => [nameOf(row), row[name]]);
  expect(new Map(pairs).size).toBe(pairs.length);
  return Object.fromEntries(pairs);
}

describe("text dumps", () => {
  const dumps = ["track", "alloc2017"].flatMap((folder) =>
    corpusFiles(`hashlink/${folder}`, /\.dump(\.gz)?$/),
  );

  test.each(named(dumps))("%s gives its answers", async (name, path) => {
    const answer = answerOf(path);
    const { events, origin } = await load(path);
    expect(events).toHaveLength(answer.rows);
    expect(Math.max(0, ...events.map(({ stack }) => stack.depth))).toBe(answer.maxStackDepth);
    const [firstKind = "alloc"] = Object.keys(answer.kinds);
    expect(origin.defaultMetric).toBe(firstKind === "alloc" ? "bytes" : firstKind);

    for (const [kind, expected] of Object.entries(answer.kinds)) {
      const figures = kind === "alloc" ? { count: "count", bytes: "bytes" } : { count: kind };
      for (const [figure, metric] of Object.entries(figures)) {
        // The answers keep a wrapped byte count as it is printed, and we do not.
        const asPrinted = (value) => (name.startsWith("overflow") ? value | 0 : value);
        const check = async (table, ...query) =>
          expect(mapValues(await column(events, ...query), asPrinted)).toEqual(
            mapValues(table, (row) => row[figure]),
          );
        expect(asPrinted(sum(events, metric))).toBe(expected[figure]);
        await check(expected.byType, "self", { metric, by: "type" });
        await check(expected.selfByFunction, "self", { metric });
        await check(expected.totalByFunction, "total", { metric });
      }
      for (const { type, field, count } of expected.byField ?? []) {
        const rows = events.filter(({ labels }) => labels.type === type && labels.field === field);
        expect(sum(rows, kind), `${type} ${field}`).toBe(count);
      }
    }
  });

  test("a negative byte count is undone, but one past 4 GiB cannot be", async () => {
    const path = corpus("hashlink/track/overflow.track.dump");
    const { trueBytes } = answerOf(path);
    const { events, codes } = await load(path);
    const self = await column(events, "self", { metric: "bytes" });
    expect(self["$TrackMain.streamChunk"]).toBe(trueBytes["$TrackMain.streamChunk"]);
    expect(sum(events, "bytes")).toBe(trueBytes.total - 2 ** 32);
    expect(codes).toEqual(["wrapped-bytes"]);
  });

  // In the other dumps, every stack reaches the entry point.
  const CUT = /^(game-debug|game-bysize|game\.|hl19|hlc-linux|no-symbols|threads)/;
  test.each(named(dumps))("%s warns only if it ran into the depth limit", async (name, path) => {
    const { codes } = await load(path);
    const expected = CUT.test(name) ? ["depth-limit"] : [];
    expect(codes.filter((code) => !["wrapped-bytes", "empty"].includes(code))).toEqual(expected);
  });
});

describe("CPU profiles", () => {
  test.each(named(corpusFiles("hashlink/cpu", /\.dump$/)))(
    "%s gives its answers",
    async (_, path) => {
      const answer = answerOf(path);
      const { events, origin, counters, codes } = await load(path);
      const period = 1e9 / answer.samplesPerSecond;
      expect(codes).toEqual([]);
      expect(events).toHaveLength(answer.samples);
      expect(origin.period.value).toBe(period);
      expect(counters).toMatchObject({
        marks: answer.customEvents.length,
        game_frames: Math.max(...answer.threads.map(({ frameMarkers }) => frameMarkers)),
      });

      for (const thread of answer.threads) {
        const own = events.filter(({ labels }) => labels.thread === (thread.name ?? thread.tid));
        const withStack = own.filter(({ stack }) => stack !== null);
        expect(own).toHaveLength(thread.samples);
        expect(own.length - withStack.length).toBe(thread.emptyStackSamples);
        expect(own.filter(({ labels }) => labels.state === "gc")).toHaveLength(thread.gcSamples);
        const seconds = (sum(own, "time") - period) / 1e9;
        expect(seconds).toBeCloseTo(thread.lastTime - thread.firstTime, 5);

        const metric = "samples";
        const frameText = (row) => `${row.name}(${row.displayPath ?? row.file}:${row.line})`;
        expect(await column(withStack, "self", { metric })).toEqual(thread.selfByFunction);
        expect(await column(withStack, "total", { metric })).toEqual(thread.totalByFunction);
        expect(await column(withStack, "self", { metric, by: "line" }, frameText)).toEqual(
          thread.selfByFrame,
        );
      }
    },
  );
});

describe("memory dumps", () => {
  const dumps = named(corpusFiles("hashlink/heap", /\.dump\.gz$/));
  const bytecode = corpus("hashlink/heap/leak.hl");
  const UNTYPED = { raw: 1, bytes: 2, finalizer: 3 };

  test.each(dumps)("%s gives the count and bytes of each type", async (_, path) => {
    const { byHeaderType, pageBytes } = answerOf(path);
    const { events, counters, codes } = await load(path, { bytecode });
    const nameOf = ({ name }) => (name in UNTYPED ? `(untyped, page kind ${UNTYPED[name]})` : name);
    for (const metric of ["count", "bytes"]) {
      expect(await column(events, "self", { metric, by: "class" }, nameOf)).toEqual(
        mapValues(byHeaderType, (row) => row[metric]),
      );
    }
    expect(counters.page_bytes).toBe(pageBytes);
    expect(codes).toEqual([]);
  });

  test.each(dumps)(
    "%s has its blocks, edges and roots without the bytecode too",
    async (_, path) => {
      const { blocks, blockBytes, graph } = answerOf(path);
      for (const options of [{}, { bytecode }]) {
        const { events, codes } = await load(path, options);
        const { edges, roots } = events[0].heap;
        expect([events.length, sum(events, "bytes")]).toEqual([blocks, blockBytes]);
        expect(edges.count).toBe(graph.edges);
        expect(roots.filter((root) => !root.fallback)).toHaveLength(graph.rootTableOnly.rootBlocks);
        expect(roots).toHaveLength(graph.rootTableAndStacks.rootBlocks);
        expect(codes).toEqual(options.bytecode ? [] : ["no-names"]);
      }
    },
  );
});
