import { type Heap, labelOf } from "@profpipe/core";
import { filter, lastValueFrom, mergeAll, zip } from "rxjs";
import { describe, expect, test } from "vitest";
import { chain, Code, eventsOf, sketch, times, word } from "../../test/heaps.js";
import { leaks, type LeaksOptions } from "../index.js";

class Session {
  data = { size: 900 };
}

const sessions = (count: number) => times(count, () => new Session());
const keyed = (count: number, name: (index: number) => string) =>
  Object.fromEntries(times(count, (index) => [name(index), new Session()]));

const run = (heaps: Heap[], options?: LeaksOptions) =>
  lastValueFrom(eventsOf(heaps).pipe(leaks(options)));

/** The rows for an `app` that is built anew for each figure. */
async function rowsFor(figures: number[], app: (figure: number) => object, options?: LeaksOptions) {
  const heaps = figures.map((each) => sketch({ app: { ...app(each), fixed: sessions(200) } }));
  return (await run(heaps, options)).rows;
}

type Case = [name: string, app: (n: number) => object, path: string, bytes: number];

describe("names the deepest holder, as n goes from 5 to 45, of", () => {
  test.each<Case>([
    ["a list", (n) => ({ a: { b: sessions(n) } }), "app.a.b", 40_000],
    ["a list that was empty", (n) => ({ a: sessions(n - 5) }), "app.a", 40_000],
    ["a list made later", (n) => (n > 5 ? { a: { b: sessions(n) } } : {}), "app.a.b", 45_100],
    ["numbered keys", (n) => ({ a: keyed(n, (at) => `user${n + at}`) }), "app.a", 40_000],
    ["words as keys", (n) => ({ a: keyed(n, (at) => word(n * 100 + at)) }), "app.a", 40_000],
    ["a few new keys", (n) => ({ a: keyed(n / 5, word) }), "app.a", 8000],
    ["a linked list", (n) => ({ a: chain(n, () => new Session()) }), "app.a", 40_000],
    ["a buffer", (n) => ({ a: { b: { size: n * 1000 } } }), "app.a.b", 40_000],
    [
      "lists in a slowly growing list",
      (n) => ({ rooms: times(n > 5 ? 11 : 10, () => ({ log: sessions(n) })) }),
      "app.rooms[*].log",
      445_100,
    ],
    [
      "one list among many",
      (n) => ({ rooms: times(500, (at) => ({ log: sessions(at === 7 ? n : 1) })) }),
      "app.rooms[*].log",
      40_000,
    ],
    [
      "buffers in a list",
      (n) => ({ rooms: times(4, () => ({ buffer: { size: n * 1000 } })) }),
      "app.rooms[*].buffer",
      160_000,
    ],
    [
      "entries that hold lists of their own",
      (n) => ({ a: times(n, (at) => ({ items: sessions(at < 5 ? 0 : 3) })) }),
      "app.a",
      128_000,
    ],
    [
      "a list beside one that shrinks more",
      (n) => ({ a: sessions(n), loading: times(100 - n * 2, () => ({ size: 5000 })) }),
      "app.a",
      40_000,
    ],
  ])("%s", async (_, app, path, bytes) => {
    expect((await rowsFor([5, 45], app))[0]).toMatchObject({ path, bytes });
  });
});

describe("finds no leak in", () => {
  test.each<[string, (n: number) => object]>([
    ["the same heap", () => ({ a: sessions(50) })],
    ["keys that churn", (n) => ({ a: keyed(50, (at) => `id${n * 100 + at}`) })],
    ["a key that is renamed", (n) => ({ a: { [word(n)]: sessions(50) } })],
    ["entries whose size wobbles", (n) => ({ a: times(200, () => ({ size: 1000 + n })) })],
    [
      "entries whose class changes",
      (n) => ({ a: n > 5 ? sessions(50) : times(50, () => ({ size: 1000 })) }),
    ],
    ["a list that shrinks", (n) => ({ a: sessions(100 - n) })],
    ["compiled code", (n) => ({ code: new Code({ constants: times(n, () => ({ size: 1000 })) }) })],
    [
      "a structure that gets a shorter path",
      (n) => {
        const world = { sessions: sessions(50), queue: chain(90) };
        return { a: { b: { world } }, shortcut: n > 5 && world };
      },
    ],
    [
      "entries of which some get a shorter path",
      (n) => {
        const all = sessions(100);
        return { a: { b: { all } }, recent: all.slice(0, n) };
      },
    ],
  ])("%s", async (_, app) => {
    expect(await rowsFor([5, 45], app)).toEqual([]);
  });
});

test("a row says what was gained, where its bulk is, and who else holds it", async () => {
  const rows = await rowsFor([5, 45], (n) => {
    const all = sessions(n);
    return { first: all, index: { second: [...all] } };
  });
  expect(rows).toEqual([
    {
      path: "app.first",
      name: "Array",
      id: expect.any(String),
      count: 80,
      bytes: 40_000,
      sizes: [5100, 45_100],
      trend: "steady",
      gained: "40 × Session",
      callbacks: [],
      through: "app.first[*].data",
      parts: [{ path: "app.first[*].data", bytes: 36_000 }],
      alsoHeldBy: ["app.index.second"],
      examples: ["Session", "Object"].map((name) => ({ name, count: 40, id: expect.any(String) })),
    },
  ]);
});

test("the related tables mark the first holder's rows with a clue", async () => {
  const heaps = [5, 45]
    .map(sessions)
    .map((all) => sketch({ app: { first: all, index: { second: [...all] } } }));
  expect((await run(heaps)).related.flatMap(({ rows }) => rows)).toMatchObject([
    { clue: "mostly", path: "app.first[*].data" },
    { clue: "also held by", path: "app.index.second" },
  ]);
});

test("two lists that trade places have not grown, but one that is filled as another drains has", async () => {
  const [full, empty] = [sessions(50), []];
  const swapped = [
    sketch({ app: { front: full, back: empty } }),
    sketch({ app: { front: empty, back: full } }),
  ];
  expect((await run(swapped)).rows).toEqual([]);

  const before = sketch({ app: { front: full, back: empty } });
  empty.push(...sessions(full.splice(0).length));
  const { rows } = await run([before, sketch({ app: { front: full, back: empty } })]);
  expect(rows).toMatchObject([{ path: "app.back", bytes: 50_000 }]);
});

test("steady growth outranks a larger cache that has filled up", async () => {
  const rows = await rowsFor([0, 10, 20], (n) => ({
    cache: sessions(n && 300),
    leak: sessions(n),
    late: sessions(n === 20 ? 50 : 0),
  }));
  expect(rows.map(({ path, trend }) => [path, trend])).toEqual([
    ["app.leak", "steady"],
    ["app.late", "uneven"],
    ["app.cache", "stopped"],
  ]);
});

test("stable ids tell objects that moved from new ones", async () => {
  const old = times(50, (at) => ({ [word(at)]: { size: 1000 } }));
  const heaps = [
    sketch({ app: { pool: { ...old.map((each) => [each]) } } }),
    sketch({ app: { live: old } }),
  ];
  const { rows } = await lastValueFrom(eventsOf(heaps, { stableIds: true }).pipe(leaks()));
  expect(rows).toEqual([]);
});

test("both ends of a doubly linked list answer for it, though only one has new links", async () => {
  const head = new Session();
  const list = { head, tail: head };
  const heaps = times(2, () => {
    for (const link of sessions(40)) {
      Object.assign(list.tail, { next: link });
      list.tail = Object.assign(link, { previous: list.tail });
    }
    return sketch({ list });
  });
  const { rows } = await lastValueFrom(eventsOf(heaps, { stableIds: true }).pipe(leaks()));
  expect(Object.fromEntries(rows.map(({ path, bytes }) => [path, bytes]))).toEqual({
    "list.head": 20_000,
    "list.tail": 20_000,
  });
});

test("a filter picks the objects that count, and the holder stays the same", async () => {
  const heaps = [5, 45].map((n) =>
    sketch({ app: { list: times(n, () => ({ it: new Session() })) } }),
  );
  const picked = eventsOf(heaps).pipe(filter((event) => labelOf(event, "class") === "Session"));
  const { rows } = await lastValueFrom(picked.pipe(leaks()));
  expect(rows).toMatchObject([{ path: "app.list", count: 40, bytes: 4000 }]);
});

test("many records are a leak even if only the runtime holds them", async () => {
  const rows = await rowsFor([5, 45], (n) => ({ runtime: new Code({ queue: sessions(n) }) }));
  expect(rows).toMatchObject([{ path: "app.runtime.queue", bytes: 40_000 }]);
});

test("options bring back the runtime's growth, and set the least", async () => {
  const app = (n: number) => ({ code: new Code({ size: n * 1000 }), small: sessions(n / 5) });
  const paths = async (options: LeaksOptions) =>
    (await rowsFor([5, 45], app, options)).map(({ path }) => path);
  expect(await paths({})).toEqual(["app.small"]);
  expect(await paths({ internal: true })).toEqual(["app.code", "app.small"]);
  expect(await paths({ internal: true, min: 8001 })).toEqual(["app.code"]);
});

test("one heap, or heaps that are interleaved, are refused", async () => {
  const heap = sketch({ app: sessions(1) });
  await expect(run([heap])).rejects.toThrow(/two or more heap dumps/);
  const mixed = zip(eventsOf(heap), eventsOf(heap)).pipe(mergeAll());
  await expect(lastValueFrom(mixed.pipe(leaks()))).rejects.toThrow(/interleaved/);
});

test("a leak is not hidden by old objects that have come to be reached by another path", async () => {
  const modules = { size: 500_000 };
  const list: object[] = [...sessions(5), { modules }];
  const before = sketch({ app: { list } });
  list.push(...sessions(40));
  const after = sketch({ app: { list, modules } });
  const { rows } = await lastValueFrom(
    eventsOf([before, after], { stableIds: true }).pipe(leaks()),
  );
  expect(rows.map(({ path, bytes }) => [path, bytes])).toEqual([["app.list", 40 * 1000]]);
});
