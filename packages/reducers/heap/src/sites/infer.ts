// Joins a heap with an allocation profile that has no addresses.
import {
  type Heap,
  type HeapSites,
  type Origin,
  type ProfileEvent,
  ProfpipeError,
  runtimeOf,
  type Site,
  type Stack,
} from "@profpipe/core";
import { cached, withRuntime, withSites } from "@profpipe/core/internal";
import { defer, map, type MonoTypeOperatorFunction, type Observable, reduce } from "rxjs";

/** What one stack allocated of one type and size. */
interface Maker {
  readonly stack: Stack;
  readonly size: number;
  count: number;
}

/** By class. Those under `undefined` have no type, and may be of any. */
type Makers = Map<string | undefined, Map<Stack, Map<number, Maker>>>;

/** A profile may count a header that a dump does not, or round up to a size class. */
const [LESS_BYTES, MORE_BYTES, MORE_SHARE] = [16, 64, 0.15];

/**
 * Reads allocations, and gives an operator that adds sites to the heaps of the same program: each
 * object gets the stacks that allocated its type and size.
 *
 * @example
 * ```ts
 * const infer = await lastValueFrom(inferSites(read("track.dump", hashlinkTrack())));
 * read(dumps, hashlinkHeap({ bytecode })).pipe(infer, leaks());
 * ```
 */
export function inferSites(
  allocations: Observable<ProfileEvent>,
): Observable<MonoTypeOperatorFunction<ProfileEvent>> {
  return defer(() => {
    const makers: Makers = new Map();
    let from: Origin | undefined;
    function add(event: ProfileEvent): void {
      if (event.kind !== "allocation" || event.action === "free" || !event.stack) return;
      const { origin, type, bytes, count } = event;
      const size = Math.round(bytes / count);
      const key = type && classIn((from = origin))(type);
      const stack = withoutConstructor(event.stack, key);
      const sizes = cached(
        cached(makers, key, () => new Map<Stack, Map<number, Maker>>()),
        stack,
        () => new Map<number, Maker>(),
      );
      cached(sizes, size, () => ({ stack, size, count: 0 })).count +=
        count / (origin.sampleRate ?? 1);
    }
    return allocations.pipe(
      reduce((_, event) => add(event), undefined as void),
      map(() => {
        if (from) return attach(makers, from);
        throw new ProfpipeError(
          "usage",
          "there are no allocations with a type and a stack to join with the heap",
        );
      }),
    );
  });
}

/** All objects of a type are made in its constructor, so the caller says more. */
function withoutConstructor(stack: Stack, type: string | undefined): Stack {
  let shown = stack;
  while (shown?.frame.internal) shown = shown.parent;
  return shown?.parent && shown.frame.func.name === type?.split("{")[0] ? shown.parent : stack;
}

function classIn(origin: Origin): (type: string) => string | undefined {
  return runtimeOf(origin).heapClass ?? ((type) => type);
}

function attach(makers: Makers, from: Origin): MonoTypeOperatorFunction<ProfileEvent> {
  const [heaps, origins] = [new WeakMap<Heap, Heap>(), new WeakMap<Origin, Origin>()];
  const { isLibrary } = runtimeOf(from);
  const joined = (heap: Heap): Heap => withSites(heap, sitesOf(heap, makers, classIn(from)));
  const knowing = (origin: Origin): Origin =>
    withRuntime(origin, { ...runtimeOf(origin), isLibrary });
  return map((event) => {
    if (event.kind !== "heap-object" || event.heap.sites) return event;
    const heap = cached(heaps, event.heap, joined);
    return { ...event, heap, origin: cached(origins, event.origin, knowing) };
  });
}

function sitesOf(heap: Heap, makers: Makers, classOf: ReturnType<typeof classIn>): HeapSites {
  const known = heap.shapes.map(
    () => new Map<number, { alive: number; sites?: readonly Site[] }>(),
  );
  const likeOf = (object: number): { alive: number; sites?: readonly Site[] } =>
    cached(known[heap.shapeOf[object]], heap.bytes[object], () => ({ alive: 0 }));
  for (let object = 0; object < heap.count; object++) likeOf(object).alive++;

  const lists = new Map<string | undefined, Maker[]>();
  const listOf = (key: string | undefined): Maker[] =>
    cached(lists, key, () =>
      [...(makers.get(key)?.values() ?? [])].flatMap((sizes) => [...sizes.values()]),
    );

  function guess(object: number, alive: number): Site[] {
    const bytes = heap.bytes[object];
    const fits = ({ size }: Maker): boolean =>
      size >= bytes - LESS_BYTES && size <= bytes * (1 + MORE_SHARE) + MORE_BYTES;
    const typed = listOf(classOf(heap.shapes[heap.shapeOf[object]].class) ?? "");
    const found = typed.length > 0 ? typed.filter(fits) : listOf(undefined).filter(fits);
    // A line that makes much garbage is no more likely for that, so none counts for more than are alive.
    const counts = found.map(({ count }) => Math.min(count, alive));
    const total = Math.max(
      alive,
      counts.reduce((a, b) => a + b, 0),
    );
    const sites = found.map(({ stack }, i) => ({ stack, weight: counts[i] / total }));
    const rest = 1 - sites.reduce((sum, { weight }) => sum + weight, 0);
    return sites.length > 0 && rest > 1e-9 ? [...sites, { stack: null, weight: rest }] : sites;
  }

  return {
    basis: "inferred",
    of(object) {
      const like = likeOf(object);
      return (like.sites ??= guess(object, like.alive));
    },
  };
}
