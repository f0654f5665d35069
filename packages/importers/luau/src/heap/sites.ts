// Joins the samples of profpipe.h with the objects of its dump.
import type { HeapSites, Output, Site, Stack } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import { type Dump, objectAt } from "./dump.js";
import type { Extras } from "./extras.js";
import { Type } from "./fields.js";

const UNKNOWN: readonly Site[] = [];
/** The bytes of a table without its parts, in a 64-bit build. */
const BARE_TABLE = 48;

export function sitesOf(dump: Dump, out: Output): HeapSites | undefined {
  if (!dump.extras?.samples.length) return undefined;
  const { frames, stacks: links, samples } = dump.extras;
  const stacks: Stack[] = [null];
  for (const [parent, frame] of links) {
    const [name, file, defined, line] = frames[frame - 1];
    stacks.push(out.push(stacks[parent], out.frame({ func: { name, file, line: defined }, line })));
  }
  return (samples[0].length > 3 ? byAddress : bySize)(dump, samples, stacks);
}

function byAddress(dump: Dump, samples: Extras["samples"], stacks: readonly Stack[]): HeapSites {
  const lists = new Map<string, Site[]>();
  const known = new Map<number, Site[]>();
  for (const [stack, , weight, address = "0"] of samples)
    known.set(
      objectAt(dump, address),
      cached(lists, `${stack} ${weight}`, () => [{ stack: stacks[stack], weight }]),
    );
  const basis = samples.every(([, , weight]) => weight === 1) ? "traced" : "sampled";
  return { basis, of: (object) => known.get(object) ?? UNKNOWN };
}

/** A dump has the size of a table with its parts, each of which was allocated by itself. */
function bySize(
  { count, types, sizes }: Dump,
  samples: Extras["samples"],
  stacks: readonly Stack[],
): HeapSites {
  const makers = new Map<number, Extras["samples"][number][]>();
  for (const sample of samples) cached(makers, sample[1], () => []).push(sample);
  const alive = new Map<number, number>();
  const keyOf = (object: number): number =>
    types[object] === Type.table ? -sizes[object] : sizes[object];
  for (let object = 0; object < count; object++) {
    alive.set(keyOf(object), (alive.get(keyOf(object)) ?? 0) + 1);
  }

  function guess(key: number): Site[] {
    const size = key > 0 ? key : -key - BARE_TABLE || BARE_TABLE;
    // A line that makes much garbage is no more likely for that, so none counts for more than are alive.
    const found = (makers.get(size) ?? []).map(([stack, , weight]) => ({
      stack: stacks[stack],
      weight: Math.min(weight, Number(alive.get(key))),
    }));
    const total = found.reduce((sum, { weight }) => sum + weight, 0);
    return total > 0 ? found.map(({ stack, weight }) => ({ stack, weight: weight / total })) : [];
  }
  const known = new Map<number, Site[]>();
  return { basis: "inferred", of: (object) => cached(known, keyOf(object), guess) };
}
