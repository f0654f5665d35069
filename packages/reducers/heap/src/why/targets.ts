import { Column, type Heap, ProfpipeError, type Shape } from "@profpipe/core";
import { Analysis } from "../analysis.js";
import { UNREACHABLE } from "../graph/forest.js";
import { parseTitle } from "../paths/step.js";
import type { Selection } from "../selection.js";

/** Which objects to ask about. Each criterion that is given must hold. */
export interface Targets {
  /** As the source spells it; case, leading zeros and a leading `@` or `0x` do not matter. */
  readonly id?: string;
  /**
   * A class, in full or without its module and parameters (`Dict` for `Base.Dict{Int64, Any}`); or,
   * if there is no such class, an object's own name, such as a closure's.
   */
  readonly class?: string;
  readonly type?: string;
}

const MOST_SUGGESTIONS = 8;

/** Whether the objects of a shape match. */
const Match = { no: 0, yes: 1, ifNamed: 2 } as const;

/**
 * The selected objects that match, by whether a root reaches them. It is an error if a criterion
 * matches nothing in the heap.
 */
export function findTargets(
  { heap, marks, origin }: Selection,
  targets: Targets,
): Record<"alive" | "dead", Int32Array> {
  const analysis = Analysis.of(heap);
  const { shapeOf } = heap;
  const matchOf = matchShapes(heap, targets);
  const withId = targets.id === undefined ? undefined : analysis.ids.find(targets.id);
  const end = withId?.length ?? heap.count;
  const { parent } = analysis.shortest;
  const alive = new Column(Int32Array, end);
  const dead = new Column(Int32Array);
  let matches = 0;
  for (let at = 0; at < end; at++) {
    const object = withId ? withId[at] : at;
    const match = matchOf[shapeOf[object]];
    if (match === Match.no) continue;
    if (match === Match.ifNamed && !isNamed(heap.name(object), targets.class)) continue;
    matches++;
    if (marks[object]) (parent[object] === UNREACHABLE ? dead : alive).push(object);
  }
  if (matches === 0 && heap.count > 0) throw noMatch(heap, targets, origin?.source);
  return { alive: alive.view(), dead: dead.view() };
}

function matchShapes({ shapes }: Heap, { class: wanted, type }: Targets): Uint8Array {
  const isExact = shapes.some((shape) => shape.class === wanted);
  const hasClass = (shape: Shape): boolean =>
    wanted === undefined || shape.class === wanted || (!isExact && isShortFor(wanted, shape.class));
  // A constructor has its class's name, and is not what the question is about.
  const otherwise = shapes.some(hasClass) ? Match.no : Match.ifNamed;
  return Uint8Array.from(shapes, (shape) => {
    if (type !== undefined && shape.type !== type) return Match.no;
    return hasClass(shape) ? Match.yes : otherwise;
  });
}

function isNamed(name: string | undefined, wanted: string | undefined): boolean {
  return name !== undefined && (name === wanted || parseTitle(name).name === wanted);
}

function isShortFor(wanted: string, className: string): boolean {
  const [bare] = className.split(/[{<]/, 1);
  return bare === wanted || bare.endsWith(`.${wanted}`);
}

function noMatch(heap: Heap, targets: Targets, source: string | undefined): ProfpipeError {
  const asked = (["id", "class", "type"] as const).filter((key) => targets[key] !== undefined);
  const criteria = asked.map((key) => `the ${key} "${targets[key]}"`).join(" and ");
  const [key] = asked;
  const hint =
    key === "id"
      ? "Ids are listed by retained, and belong to one dump."
      : `For a variable or a path, give the id that retained lists. ` +
        `Otherwise try one of: ${suggestions(heap, key, targets[key] ?? "").join(", ")}.`;
  return new ProfpipeError("usage", `no object has ${criteria}`, { source, hint });
}

/** The names that contain what was asked for or, failing that, the program's with the most bytes. */
function suggestions(heap: Heap, key: "class" | "type", asked: string): string[] {
  const byShape = new Float64Array(heap.shapes.length);
  heap.shapeOf.forEach((shape, object) => {
    if (!heap.shapes[shape].internal) byShape[shape] += heap.bytes[object];
  });
  const bytes = new Map<string, number>();
  heap.shapes.forEach((shape, at) =>
    bytes.set(shape[key], (bytes.get(shape[key]) ?? 0) + byShape[at]),
  );
  const names = [...bytes].sort(([, a], [, b]) => b - a).map(([name]) => name);
  const similar = names.filter((name) => name.toLowerCase().includes(asked.toLowerCase()));
  return (similar.length > 0 ? similar : names).slice(0, MOST_SUGGESTIONS);
}
