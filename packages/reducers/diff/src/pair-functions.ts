import { checkMemory, type Func } from "@profpipe/core";
import { partitionPoint } from "@profpipe/core/internal";
import { align } from "./align.js";
import type { Context, Sighting } from "./survey.js";

type Pair = [before: Sighting, after: Sighting];

/** The functions of both runs that share a key. */
type Namesakes = [before: Sighting[], after: Sighting[]];

/** Above this many possible pairs, as in a minified bundle, namesakes are paired by place alone. */
const MOST_CANDIDATES = 1 << 20;

/**
 * Finds, for each function of the first run, the same function in the second. Name and file decide
 * and lines do not. Namesakes, such as the anonymous functions of one file, are paired in source
 * order; where one has come or gone, callers, callees, lines and weights tell which.
 *
 * @param scale - What the first run's weights are multiplied by.
 */
export function pairFunctions(
  before: readonly Sighting[],
  after: readonly Sighting[],
  scale: number,
): Map<Func, Sighting> {
  const groups = new Map<string, Namesakes>();
  [before, after].forEach((sightings, side) => {
    for (const sighting of sightings.toSorted(inSourceOrder)) {
      const group = groups.get(sighting.key) ?? [[], []];
      groups.set(sighting.key, group);
      group[side].push(sighting);
      checkMemory();
    }
  });

  const isUnique = ([old, now]: Namesakes): boolean => old.length === 1 && now.length === 1;
  const pairs = [...groups.values()].filter(isUnique).map(([[old], [now]]): Pair => [old, now]);
  const shiftsAround = landmarks(pairs);
  for (const group of groups.values()) {
    if (isUnique(group)) continue;
    for (const pair of pairNamesakes(group, shiftsAround, scale)) pairs.push(pair);
  }
  return new Map(pairs.map(([old, now]) => [old.func, now]));
}

function inSourceOrder(a: Sighting, b: Sighting): number {
  return (
    a.line - b.line ||
    a.func.column - b.func.column ||
    // Namesakes differ only in their numbers, and 9 comes before 10.
    a.func.name.length - b.func.name.length ||
    Number(a.func.name > b.func.name) - Number(a.func.name < b.func.name)
  );
}

/** By how many lines the nearest unique functions above and below a function have moved. */
type ShiftsAround = (sighting: Sighting) => [above: number | undefined, below: number | undefined];

/** @param unique - In the first run's source order. */
function landmarks(unique: readonly Pair[]): ShiftsAround {
  const byFile = new Map<string, { line: number; shift: number }[]>();
  for (const [old, now] of unique) {
    if (old.line === 0 || now.line === 0) continue;
    const marks = byFile.get(old.func.file) ?? [];
    byFile.set(old.func.file, marks);
    checkMemory();
    marks.push({ line: old.line, shift: now.line - old.line });
  }
  return ({ func, line }) => {
    const marks = byFile.get(func.file) ?? [];
    const low = partitionPoint(marks.length, (i) => marks[i].line <= line);
    return [marks[low - 1]?.shift, marks[low]?.shift];
  };
}

function pairNamesakes([before, after]: Namesakes, around: ShiftsAround, scale: number): Pair[] {
  const isUnmoved =
    before.length === after.length && before.every((old, i) => placeOf(old) === placeOf(after[i]));
  if (isUnmoved) return zip(before, after);
  if (before.length * after.length > MOST_CANDIDATES) return pairByPlace(before, after);

  const shifts = new Map(before.map((old) => [old, around(old)]));
  // All the hints together weigh less than one pair, so they only choose between alignments.
  const hintWeight = 1 / (4 * (before.length + 1));
  return align(before, after, (old, now) => {
    const [above, below] = shifts.get(old) ?? [];
    const moved = now.line - old.line;
    // Nothing was added between two landmarks that moved alike, so the line is known exactly.
    const isInPlace = moved === above && moved === below && old.func.column === now.func.column;
    const distance = Math.min(
      Math.abs(moved - (above ?? 0)),
      Math.abs(moved - (below ?? above ?? 0)),
    );
    const [was, is] = [old.context(old.func), now.context(now.func)];
    const hints =
      likeness(was.weight * scale, is.weight) +
      0.5 / (1 + distance) +
      0.25 * Number(old.func.name === now.func.name);
    return 1 + 4 * Number(isInPlace) + 2 * overlap(was, is) + hintWeight * hints;
  });
}

/** From 0 to 1, or 2 for the very same weight, which is rarely chance. */
function likeness(a: number, b: number): number {
  return a === b ? 2 : Math.min(a, b) / Math.max(a, b);
}

/** The share of callers and callees that two functions have in common. */
function overlap({ neighbours: a }: Context, { neighbours: b }: Context): number {
  const [fewer, more] = a.size < b.size ? [a, b] : [b, a];
  let shared = 0;
  for (const key of fewer) shared += Number(more.has(key));
  return more.size === 0 ? 1 : shared / (a.size + b.size - shared);
}

/** In order if none has come or gone. Otherwise those that have not moved, then the rest in order. */
function pairByPlace(before: readonly Sighting[], after: readonly Sighting[]): Pair[] {
  if (before.length === after.length) return zip(before, after);
  const free = new Map(after.map((now) => [placeOf(now), now]));
  const pairs: Pair[] = [];
  const moved = before.filter((old) => {
    const now = free.get(placeOf(old));
    if (now) pairs.push([old, now]);
    return !free.delete(placeOf(old));
  });
  return pairs.concat(zip(moved, [...free.values()]));
}

function placeOf({ line, func }: Sighting): string {
  return `${line}:${func.column}:${func.name}`;
}

function zip(before: readonly Sighting[], after: readonly Sighting[]): Pair[] {
  return before.slice(0, after.length).map((old, i) => [old, after[i]]);
}
