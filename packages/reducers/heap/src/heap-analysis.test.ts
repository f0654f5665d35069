import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { Heap, HeapObject } from "@profpipe/core";
import { weightsOf } from "@profpipe/testing";
import { filter, lastValueFrom } from "rxjs";
import { expect, test, vi } from "vitest";
import { eventsOf, sketch, times } from "../test/heaps.js";
import { analysisOf, leaks, ownership, retained, why } from "./index.js";

function game(players = 3): Heap {
  const sword = { title: "sword", size: 7 };
  const app = {
    players: times(players, () => ({ bag: { size: 10 } })),
    chest: { box: { sword } },
    hand: { sword },
    seen: { sword: new WeakRef(sword) },
  };
  return sketch({ app }, [{ title: "lost", sword }]);
}

function find(heap: Heap, title: string): number {
  return times(heap.count, (object) => heap.name(object)).indexOf(title);
}

test("spells paths, and lists strong holders that are alive, nearest a root first", () => {
  const heap = game();
  const analysis = analysisOf(heap);
  const sword = find(heap, "sword");
  expect(analysis.pathText(sword)).toBe("app.hand.sword");
  expect(analysis.pathText(find(heap, "lost"))).toBe("(unreachable)");
  const holders = analysis.holders(sword).map(({ holder }) => analysis.pathText(holder));
  expect(holders).toEqual(["app.hand", "app.chest.box"]);
});

test.each([-1, 0.5, 1000, NaN])("refuses %d for an object", (object) => {
  const analysis = analysisOf(game());
  for (const ask of Object.values(analysis)) expect(() => ask(object)).toThrow(RangeError);
});

/** Every search of the graph has to ask which edges are weak. */
const watchSearches = (heap: Heap) => vi.spyOn(heap.edges, "isWeak");

test("searches nothing before the first question, and no dominators for a path", () => {
  const heap = game();
  const searches = watchSearches(heap);
  const analysis = analysisOf(heap);
  expect(searches).not.toHaveBeenCalled();
  analysis.pathFromRoot(1);
  expect(searches).toHaveBeenCalled();
  searches.mockClear();
  analysis.dominator(1);
  expect(searches).toHaveBeenCalled();
});

test("is computed once for all reports, filtered or not", async () => {
  const heap = game();
  const sword = find(heap, "sword");
  await lastValueFrom(eventsOf(heap).pipe(why({ id: heap.id(sword) })));

  const searches = watchSearches(heap);
  const events = eventsOf(heap).pipe(filter(({ bytes }) => bytes !== 10));
  await lastValueFrom(events.pipe(why({ id: heap.id(0) })));
  await lastValueFrom(events.pipe(why({ class: "Array" })));
  for (const by of ["object", "holder", "class"])
    await lastValueFrom(events.pipe(retained({ by })));
  await weightsOf(events.pipe(ownership()));
  await lastValueFrom(eventsOf([heap, heap]).pipe(leaks()));
  const emitted = (await lastValueFrom(eventsOf(heap))) as HeapObject;
  expect(analysisOf(emitted.heap).retainedSize(sword)).toBe(7);
  expect(searches).not.toHaveBeenCalled();
});

test("is freed with its heap", async () => {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc") as () => void;
  const heap = new WeakRef(game());
  expect(analysisOf(heap.deref()!).retainedSize(0)).toBeGreaterThan(0);
  // A WeakRef holds its target until the end of the job.
  await new Promise((resolve) => setTimeout(resolve));
  collect();
  expect(heap.deref()).toBeUndefined();
});
