import { createHeapBuilder, EdgeKind, framesOf } from "@profpipe/core";
import { samples, weightsOf } from "@profpipe/testing";
import { concat, lastValueFrom, toArray } from "rxjs";
import { expect, test } from "vitest";
import { chain, eventsOf, sketch, times, word } from "../../test/heaps.js";
import { ownership } from "../index.js";

class Player {
  bag = [{ size: 10 }];
}

test("stacks follow dominators, with like siblings and chains merged", async () => {
  const font = { size: 500 };
  const game = {
    players: times(3, () => new Player()),
    queue: chain(40),
    a: { font },
    b: { font },
  };
  expect(await weightsOf(eventsOf(sketch({ game }, [new Player()])).pipe(ownership()))).toEqual({
    "game: Object": 100,
    "game: Object;players: Array": 100,
    "game: Object;players: Array;[*]: Player": 300,
    "game: Object;players: Array;[*]: Player;bag: Array": 300,
    "game: Object;players: Array;[*]: Player;bag: Array;[*]: Object": 30,
    "game: Object;queue: Object": 100,
    "game: Object;queue: Object;next: Object": 3900,
    "game: Object;a: Object": 100,
    "game: Object;b: Object": 100,
    "game: Object;font: Object (shared)": 500,
    "(unreachable);Player": 100,
    "(unreachable);Array": 100,
    "(unreachable);Object": 10,
  });
});

test("the same structure has the same frames, whatever its keys, sizes and lines", async () => {
  async function functionsOf(first: number, count: number, line: number) {
    const players = Object.fromEntries(times(count, (at) => [word(first + at), new Player()]));
    const hook = { title: `onTick (game.lua:${line})`, state: chain(count) };
    const heap = sketch({ game: { players, hook } });
    const events = await lastValueFrom(eventsOf(heap).pipe(ownership(), toArray()));
    const frames = events.flatMap(({ stack }) => framesOf(stack));
    return new Set(frames.map(({ func }) => `${func.name} @ ${func.file}`));
  }
  const before = await functionsOf(0, 20, 12);
  expect(before).toContain("bag: Array @ game.players[*]");
  expect(before).toContain("hook: onTick @ game.lua");
  expect(await functionsOf(500, 90, 13)).toEqual(before);
});

test("several heaps get stacks in turn, and other events pass as they are", async () => {
  const heaps = eventsOf([sketch({ a: {} }), sketch({ b: [] })]);
  const events = concat(heaps, samples("main;work 3")).pipe(ownership());
  expect(await weightsOf(events)).toEqual({ "a: Object": 100, "b: Array": 100, "main;work": 3 });
  const all = await lastValueFrom(events.pipe(toArray()));
  expect(all.map(({ origin }) => origin.hasStacks)).toEqual([true, true, true]);
});

test("lists of roots, scopes and backing stores get no frames", async () => {
  const builder = createHeapBuilder();
  const object = (type: string, bytes: number, internal = false) =>
    builder.object(builder.shape({ type, internal }), bytes);
  const [roots, scope, map] = [object("Roots", 1, true), object("Scope", 2), object("Map", 4)];
  const [store, value, code] = [
    object("Store", 8),
    object("Value", 16),
    object("Code", 1024, true),
  ];
  builder.root(roots, "");
  builder.edge(roots, scope, EdgeKind.internal);
  builder.edge(scope, map, EdgeKind.variable, "users");
  builder.edge(map, store, EdgeKind.internal, "table");
  builder.edge(store, value, EdgeKind.element);
  builder.edge(value, code, EdgeKind.internal, "code");
  expect(await weightsOf(eventsOf(builder.build()).pipe(ownership()))).toEqual({
    "(runtime);Roots": 1,
    "(runtime);Scope": 2,
    "users: Map": 12,
    "users: Map;[*]: Value": 16,
    "users: Map;[*]: Value;(runtime)": 1024,
  });
});

test("shared entries are named after their container", async () => {
  const fonts = times(3, () => ({}));
  const heap = sketch({ game: { fonts, other: { list: [...fonts] } } });
  expect(await weightsOf(eventsOf(heap).pipe(ownership()))).toMatchObject({
    "game: Object;fonts[*]: Object (shared)": 300,
  });
});
