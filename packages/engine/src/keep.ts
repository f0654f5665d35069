// Keeps the events of each input, so that further queries need not read it again.
import type {
  Capture,
  HeapObject,
  InputSource,
  ProfileEvent,
  Query,
  Warning,
} from "@profpipe/core";
import { cached, emitObjects, sourceFor, withCaptures } from "@profpipe/core/internal";
import { concat, defer, lastValueFrom, mergeMap, Observable, type Subscriber, tap } from "rxjs";
import { importerValues, INPUT_OPTIONS, type open } from "./open.js";
import type { Plugins } from "./plugins.js";

interface Kept {
  /** What it was read with. */
  readonly query: Query;
  /** A whole heap is kept as its first object. */
  readonly events: (ProfileEvent | { readonly whole: HeapObject })[];
  readonly warnings: Warning[];
  captures: readonly Capture[];
}

/** How many events go out before other work gets a turn. */
const BATCH = 1 << 15;
const LONGEST_TURN_MS = 30;

export function keeping(openAnew: typeof open): typeof open {
  const readings = new Map<unknown, Promise<Kept>[]>();

  return (inputs, plugins, query, given) => {
    // What is kept serves later queries, so it has every label. Captures that are apart serve no other.
    const { needs, ...listeners } = given;
    const addresses = inputs.filter((input) => sourceFor(input, plugins.sources));
    if (needs?.apart && addresses.length > 0) return openAnew(inputs, plugins, query, given);

    async function readWhole(unit: readonly InputSource[]): Promise<Kept> {
      const kept: Kept = { query, events: [], warnings: [], captures: [] };
      const onWarning = (warning: Warning): void => void kept.warnings.push(warning);
      const reading = openAnew(unit, plugins, query, { ...listeners, onWarning });
      await lastValueFrom(reading.pipe(tap(keeperOf(kept))), { defaultValue: undefined });
      kept.captures = reading.captures;
      return kept;
    }
    async function keptOf(unit: readonly InputSource[]): Promise<Kept> {
      const all = cached(readings, unit.length > 1 ? JSON.stringify(unit) : unit[0], () => []);
      // The list may grow meanwhile, by a query that wants the same.
      for (let i = 0; i < all.length; i++) {
        const kept = await all[i].catch(() => undefined);
        if (kept && serves(kept, query, plugins)) return kept;
      }
      return all[all.push(readWhole(unit)) - 1];
    }

    // Addresses may select the same capture, which only a read of them all can give once.
    const units = inputs.flatMap((input, i) => {
      if (!addresses.includes(input)) return [[input]];
      return i === inputs.indexOf(addresses[0]) ? [addresses] : [];
    });
    let captures: Capture[] = [];
    const play = (kept: Kept): Observable<ProfileEvent> =>
      new Observable((sink) => {
        captures.push(...kept.captures);
        for (const warning of kept.warnings) listeners.onWarning?.(warning);
        void replay(kept, sink);
      });
    const events = defer(() => {
      captures = [];
      return concat(...units.map((unit) => defer(() => keptOf(unit)).pipe(mergeMap(play))));
    });
    return withCaptures(events, {
      get captures() {
        return captures;
      },
    });
  };
}

/** True unless the query would have the input's own importer or source read it otherwise. */
function serves(kept: Kept, query: Query, { importers, sources }: Plugins): boolean {
  const format = kept.captures.at(0)?.origin.format;
  const reader = [...importers, ...sources].find(({ name }) => name === format);
  const names = Object.keys({ ...INPUT_OPTIONS, ...reader?.options }).filter(
    (name) => name !== "section",
  );
  const [old, now] = [kept.query, query].map((each) => importerValues(each, importers));
  return names.every((name) => String(old[name]) === String(now[name]));
}

/** An object for each of a heap's objects would cost far more than the heap. */
function keeperOf({ events }: Kept): (event: ProfileEvent) => void {
  return (event) => {
    if (event.kind !== "heap-object") events.push(event);
    else if (event.index === 0) events.push({ whole: event });
  };
}

async function replay({ events }: Kept, sink: Subscriber<ProfileEvent>): Promise<void> {
  let turnBegan = performance.now();
  async function giveWay(): Promise<void> {
    if (performance.now() - turnBegan < LONGEST_TURN_MS) return;
    await new Promise((resolve) => setTimeout(resolve));
    turnBegan = performance.now();
  }
  for (let i = 0; i < events.length && !sink.closed; i++) {
    const event = events[i];
    if (i % BATCH === 0) await giveWay();
    if ("whole" in event) await emitObjects(event.whole.heap, event.whole.origin, sink);
    else sink.next(event);
  }
  sink.complete();
}
