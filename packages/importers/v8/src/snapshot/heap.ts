import type { EdgeKind, Heap, HeapEdges, Labels, Shape } from "@profpipe/core";
import { TYPE_CODES } from "./header.js";
import type { Snapshot } from "./snapshot.js";
import { NO_POSITION } from "./tables.js";

/** What an edge means: an {@link EdgeKind}, plus any of the flags below. */
export type Role = number;
const KIND_MASK = 0b111;
export const WEAK = 0b1000;
/** The name in the file is not to be shown: {@link Dialect.edgeName} gives another. */
export const RENAMED = 0b1_0000;
/** The name in the file is a slot's number, which would differ in the next snapshot. */
export const UNNAMED = 0b10_0000;

/** What the nodes and edges mean to the runtime that wrote a snapshot. */
export interface Dialect extends Pick<Heap, "name" | "text" | "declaresFields"> {
  /** It may depend on nothing but the node's type, name and detachedness. */
  classify(node: number): Omit<Shape, "labels">;
  /** False for a type whose nodes are classified alike whatever their names, such as strings. */
  classifiesByName(type: string): boolean;
  /** The {@link Role} of each edge. */
  findRoles(nodes: Pick<Heap, "shapes" | "shapeOf">): Uint8Array;
  edgeName(edge: number): string;
}

/**
 * A snapshot's edges are grouped by holder already, and make up most of its size, so this is a
 * view of its columns rather than a copy made by core's builder.
 */
export function heapOf(snapshot: Snapshot, dialect: Dialect, labels: Labels): Heap {
  const { shapes, shapeOf } = shapesOf(snapshot, dialect, labels);
  let edges: HeapEdges | undefined;

  return {
    count: snapshot.count,
    bytes: snapshot.sizes,
    shapeOf,
    shapes,
    roots: snapshot.count > 0 ? [{ index: 0, name: "", fallback: false }] : [],
    declaresFields: dialect.declaresFields,
    get edges(): HeapEdges {
      return (edges ??= viewEdges(snapshot, dialect, dialect.findRoles({ shapes, shapeOf })));
    },
    id: (node) => String(snapshot.ids[node]),
    numericIds: snapshot.ids,
    name: (node) => dialect.name(node),
    text: (node) => dialect.text(node),
  };
}

function viewEdges(snapshot: Snapshot, dialect: Dialect, roles: Uint8Array): HeapEdges {
  const { first, targets, edgeNames, strings } = snapshot;
  // A position is its own key. Below zero come the file's strings, then the names that we give.
  const givenKeys = new Map<string, number>();

  function name(edge: number): string {
    if (roles[edge] & UNNAMED) return "";
    return roles[edge] & RENAMED ? dialect.edgeName(edge) : snapshot.edgeName(edge);
  }

  function nameKey(edge: number): number {
    if (roles[edge] & UNNAMED) return -1 - strings.count;
    if (roles[edge] & RENAMED) {
      const given = dialect.edgeName(edge);
      if (!givenKeys.has(given)) givenKeys.set(given, -2 - strings.count - givenKeys.size);
      return givenKeys.get(given) as number;
    }
    const id = edgeNames[edge];
    if (!snapshot.isPositional(edge)) return -1 - Math.min(id, strings.count);
    return id === NO_POSITION ? -1 - strings.count : id;
  }

  return {
    count: targets.length,
    first,
    targets,
    kind: (edge) => (roles[edge] & KIND_MASK) as EdgeKind,
    isWeak: (edge) => (roles[edge] & WEAK) !== 0,
    name,
    nameKey,
  };
}

function shapesOf(
  { header, count, types, names, links, strings }: Snapshot,
  dialect: Dialect,
  labels: Labels,
): Pick<Heap, "shapes" | "shapeOf"> {
  const shapes: Shape[] = [];
  const shapeIds = new Map<string, number>();
  const shapeOf = new Uint32Array(count);
  // By name, the latest node that had it, plus one. Names that a truncated file lacks share a slot.
  // After that comes a slot for each type whose names do not matter.
  const latest = new Uint32Array(strings.count + 1 + TYPE_CODES);
  const isByName = header.nodeTypes.map((type) => dialect.classifiesByName(type));

  for (let node = 0; node < count; node++) {
    const type = types[node];
    const slot = isByName[type] ? Math.min(names[node], strings.count) : strings.count + 1 + type;
    const like = latest[slot] - 1;
    latest[slot] = node + 1;
    if (like >= 0 && types[like] === type && links[like] === links[node]) {
      shapeOf[node] = shapeOf[like];
      continue;
    }
    const shape = dialect.classify(node);
    const key = `${shape.type.length}:${shape.type}${shape.class}`;
    let id = shapeIds.get(key);
    if (id === undefined) shapeIds.set(key, (id = shapes.push({ ...shape, labels }) - 1));
    shapeOf[node] = id;
  }
  return { shapes, shapeOf };
}
