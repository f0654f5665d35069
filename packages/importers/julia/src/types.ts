// What the types in Julia's allocation profiles mean.
import { formatLocation, formatValue, type Place } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";

const BUFFER = "Profile.Allocs.BufferType";
const UNKNOWN = "Profile.Allocs.UnknownType";
/** A heap snapshot gives the data of an array a node of its own, without the array's type. */
const ARRAY = /^(<.*>$|(Array|Vector|Matrix|(Generic)?Memory)\{|Profile\.Allocs\.BufferType$)/;
const NUMBER = /^(U?Int(8|16|32|64|128)|Float(16|32|64)|Complex(F\d+|\{.*\}))$/;

/** The two spell modules differently, and one has `Vector{T}` where the other has `Array{T, 1}`. */
export function heapClass(type: string): string | undefined {
  if (type === UNKNOWN) return undefined;
  if (ARRAY.test(type)) return "array";
  return type
    .replace(/[\w#]+\./g, "")
    .replace(/\b(Vector|Matrix)\b/g, "Array")
    .replace(/, [12]\}/g, "}");
}

type Row = Place & { readonly self: number };

/** A line with less of all that is allocated needs no advice. */
const LEAST_SHARE = 0.05;
const MOST_LINES = 3;

const MEANINGS: readonly (readonly [(type: string) => boolean, string])[] = [
  [
    (type) => type === "Core.Box",
    "Core.Box: a closure captures a variable that is assigned more than once, so Julia boxes it and loses its type. Use let, a Ref or a type annotation.",
  ],
  [
    (type) => NUMBER.test(type),
    "boxed numbers: a value whose type Julia could not infer is put on the heap. Look for a global that is not const, a captured variable or a field of abstract type; @code_warntype shows it.",
  ],
];

export function aboutTypes(rows: readonly Row[]): string[] {
  const lines = new Map<string, Row[]>();
  for (const row of rows) if (row.file) cached(lines, formatLocation(row), () => []).push(row);
  const total = sumOf(rows);
  const notes = MEANINGS.flatMap(([matches, meaning]) => {
    const dominated = [...lines].filter(([, all]) => {
      const part = sumOf(all.filter((row) => matches(typeOf(row))));
      return part * 2 > sumOf(all) && part >= total * LEAST_SHARE;
    });
    const places = dominated.slice(0, MOST_LINES).map(([place]) => place);
    return places.length > 0 ? `Most of what ${places.join(", ")} allocates is ${meaning}` : [];
  });
  const buffers = sumOf(rows.filter((row) => typeOf(row) === BUFFER)) / total;
  const explained = `${BUFFER} (${formatValue(buffers, "ratio")}) is the memory of arrays: the elements of a large one, or of one that grows.`;
  return buffers >= LEAST_SHARE ? [...notes, explained] : notes;
}

function typeOf({ labels }: Row): string {
  return String(labels?.type);
}

function sumOf(rows: readonly Row[]): number {
  return rows.reduce((sum, { self }) => sum + self, 0);
}
