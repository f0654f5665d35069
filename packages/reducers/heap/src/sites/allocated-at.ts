// Names the lines that made some of a heap's objects.
import {
  type Field,
  type Frame,
  framesOf,
  type Heap,
  type HeapSites,
  type Origin,
  type Place,
  placeOf,
  type Site,
  type Stack,
  type Table,
} from "@profpipe/core";
import { cached } from "@profpipe/core/internal";

/** A line that allocated. V8 tells only the function, so there it is the line of its definition. */
export interface AllocatedAt extends Place {
  readonly bytes: number;
  /** True if the bytes are scaled up from a sample. */
  readonly estimated?: boolean;
  /** True if the line only makes objects of this type and size. */
  readonly inferred?: boolean;
}

export interface SiteOptions {
  /** Tells the user's code, whose innermost frame is named for an allocation. By default all is the user's. */
  readonly isOwn?: (frame: Frame, origin: Origin) => boolean;
}

/** The bytes of some objects, by their list of sites. */
export type SiteSums = Map<readonly Site[], number>;

export function addSites(sums: SiteSums, sites: readonly Site[], bytes: number): void {
  sums.set(sites, (sums.get(sites) ?? 0) + bytes);
}

/** Largest first. */
export function linesOf(
  sums: SiteSums,
  { basis }: HeapSites,
  origin: Origin | undefined,
  { isOwn }: SiteOptions,
): AllocatedAt[] {
  const lines = new Map<string, { place: Place; bytes: number }>();
  for (const [sites, bytes] of sums) {
    for (const { stack, weight } of sites) {
      const frames = shownFrames(stack);
      const own = isOwn && origin && frames.find((frame) => isOwn(frame, origin));
      const frame = own ?? frames.find(({ func }) => func.file !== "") ?? frames.at(0);
      if (!frame) continue;
      const place = placeOf(frame, "line");
      cached(lines, JSON.stringify(place), () => ({ place, bytes: 0 })).bytes += bytes * weight;
    }
  }
  const mark = { traced: {}, sampled: { estimated: true }, inferred: { inferred: true } }[basis];
  return Array.from(lines.values(), ({ place, bytes }) => ({
    ...place,
    bytes: Math.round(bytes),
    ...mark,
  }))
    .filter(({ bytes }) => bytes > 0)
    .sort((a, b) => b.bytes - a.bytes);
}

/** Innermost first. */
function shownFrames(stack: Stack): Frame[] {
  return framesOf(stack)
    .filter(({ internal }) => !internal)
    .reverse();
}

export const SITE_NOTES: Readonly<Record<HeapSites["basis"], readonly string[]>> = {
  traced: [],
  sampled: ["Where objects were allocated is estimated from a sample of them."],
  inferred: [
    "Where objects were allocated is inferred: these lines make objects of the same type and size.",
  ],
};

const MOST_LINES = 10;
const MOST_FRAMES = 12;
const FUNCTION: Field = { key: "name", title: "function" };

/** The stack of one object, or the lines of several. There is no table if the heap has no sites. */
export function allocationTables(
  heap: Heap,
  objects: ArrayLike<number>,
  origin: Origin | undefined,
  options: SiteOptions,
): Table[] {
  const { sites } = heap;
  if (!sites || objects.length === 0) return [];
  const table = { kind: "table", name: "Allocated at", origins: [] } as const;
  const first = sites.of(objects[0]);
  if (objects.length === 1 && first.length === 1 && sites.basis !== "inferred") {
    const frames = shownFrames(first[0].stack);
    const rows = frames.slice(0, MOST_FRAMES).map((frame) => placeOf(frame, "line"));
    const omitted = frames.length - rows.length;
    return [{ ...table, columns: [FUNCTION], rows, ...(omitted > 0 && { omitted }) }];
  }
  const sums: SiteSums = new Map();
  for (let i = 0; i < objects.length; i++)
    addSites(sums, sites.of(objects[i]), heap.bytes[objects[i]]);
  const lines = linesOf(sums, sites, origin, options);
  const omitted = lines.length - MOST_LINES;
  const columns = [{ key: "bytes", title: "self", unit: "bytes" }, FUNCTION];
  const notes = SITE_NOTES[sites.basis];
  return lines.length === 0
    ? []
    : [
        {
          ...table,
          notes,
          columns,
          rows: lines.slice(0, MOST_LINES),
          ...(omitted > 0 && { omitted }),
        },
      ];
}
