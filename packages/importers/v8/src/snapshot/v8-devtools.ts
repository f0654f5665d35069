// Chrome DevTools' own rules for sizes and for which references retain.
import { EdgeKind, type Heap, type HeapEdges } from "@profpipe/core";
import type { Snapshot } from "./snapshot.js";

const ROOT = 0;
const DOM_ROOT = "(Document DOM trees)";
const WEAK_MAP_TABLE = /^\d+ \/ part of key .* pair in WeakMap \(table @(\d+)\)$/;

/** The same objects, with the shallow and retained sizes that DevTools shows for them. */
export function asInDevTools(heap: Heap, snapshot: Snapshot): Heap {
  if (heap.count === 0) return heap;
  let edges: HeapEdges | undefined;
  function resolveEdges(): HeapEdges {
    const retains = retainingEdges(snapshot);
    return withRootEdges(heap.edges, retains, strays(snapshot, retains));
  }
  // Not a spread, which would resolve the edges at once.
  const { count, shapeOf, shapes, roots } = heap;
  return {
    count,
    bytes: shallowSizes(snapshot),
    shapeOf,
    shapes,
    roots,
    declaresFields: heap.declaresFields,
    get edges(): HeapEdges {
      return (edges ??= resolveEdges());
    },
    id: (node) => heap.id(node),
    numericIds: heap.numericIds,
    name: (node) => heap.name(node),
    text: (node) => heap.text(node),
  };
}

/** A backing store, or other hidden data, that just one object leads to counts as part of that object. */
function shallowSizes(snapshot: Snapshot): Float64Array {
  const { count, first, targets, edgeTypes } = snapshot;
  const sizes = snapshot.sizes.slice();
  const isSynthetic = (node: number): boolean => snapshot.typeOf(node) === "synthetic";
  const isProgramRoot = (node: number): boolean =>
    !isSynthetic(node) || snapshot.nameOf(node) === DOM_ROOT;
  if (!targets.subarray(0, first[ROOT + 1]).some(isProgramRoot)) return sizes;

  const [NOBODY, SEVERAL] = [-1, -2];
  const weak = snapshot.header.edgeTypes.indexOf("weak");
  const owners = new Int32Array(count).map((_, node) =>
    isOwnable(snapshot, node) ? NOBODY : node,
  );
  const pending: number[] = [];
  for (let owner = 0; owner < count; owner++) {
    if (owners[owner] === owner) pending.push(owner);
    for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
      for (let edge = first[node]; edge < first[node + 1]; edge++) {
        const target = targets[edge];
        const known = owners[target];
        if (
          edgeTypes[edge] === weak ||
          known === target ||
          known === SEVERAL ||
          known === owners[node]
        )
          continue;
        owners[target] = known === NOBODY ? owners[node] : SEVERAL;
        pending.push(target);
      }
    }
  }
  owners.forEach((owner, node) => {
    if (owner <= ROOT || owner === node || isSynthetic(owner)) return;
    sizes[owner] += sizes[node];
    sizes[node] = 0;
  });
  return sizes;
}

function isOwnable(snapshot: Snapshot, node: number): boolean {
  const type = snapshot.typeOf(node);
  if (type === "native") return snapshot.nameOf(node) === "system / ExternalStringData";
  return type === "hidden" || type === "array";
}

/** By edge, 1 if it retains. What the global objects reach is not retained by anything else. */
function retainingEdges(snapshot: Snapshot): Uint8Array {
  const { count, first, targets, edgeTypes, edgeNames, header } = snapshot;
  const [weak, shortcut, internal] = ["weak", "shortcut", "internal"].map((type) =>
    header.edgeTypes.indexOf(type),
  );
  const isOfPage = new Uint8Array(count);
  for (let edge = 0; edge < first[ROOT + 1]; edge++) {
    if (edgeTypes[edge] !== shortcut && snapshot.nameOf(targets[edge]) !== DOM_ROOT) continue;
    mark(snapshot, targets[edge], isOfPage, (each) => edgeTypes[each] !== weak);
  }

  const tables = new Float64Array(snapshot.strings.count + 1).fill(NaN);
  function tableIn(edge: number): number {
    const name = Math.min(edgeNames[edge], snapshot.strings.count);
    if (Number.isNaN(tables[name]))
      tables[name] = Number(WEAK_MAP_TABLE.exec(snapshot.edgeName(edge))?.[1] ?? -1);
    return tables[name];
  }

  const retains = new Uint8Array(targets.length);
  for (let node = 0; node < count; node++) {
    for (let edge = first[node]; edge < first[node + 1]; edge++) {
      const type = edgeTypes[edge];
      if (type === weak || targets[edge] === node) continue;
      if (type === internal && tableIn(edge) === snapshot.ids[node]) continue;
      const isFromOutside = isOfPage[targets[edge]] > isOfPage[node];
      retains[edge] = Number(node === ROOT || (type !== shortcut && !isFromOutside));
    }
  }
  return retains;
}

/** DevTools has no unreachable objects. It hangs these from the root, and with them all the others. */
function strays(snapshot: Snapshot, retains: Uint8Array): number[] {
  const { count, targets } = snapshot;
  const isRetained = new Uint8Array(count);
  targets.forEach((target, edge) => (isRetained[target] |= retains[edge]));
  const isReached = new Uint8Array(count);
  const found: number[] = [];
  for (let node = 0; node < count; node++) {
    if (node !== ROOT && isRetained[node]) continue;
    if (node !== ROOT) found.push(node);
    mark(snapshot, node, isReached, (edge) => retains[edge] === 1);
  }
  // What is left are cycles, in which no object is taken to retain another.
  for (let node = 0; node < count; node++) if (!isReached[node]) found.push(node);
  return found;
}

function mark(
  { first, targets }: Snapshot,
  start: number,
  marks: Uint8Array,
  follows: (edge: number) => boolean,
): void {
  marks[start] = 1;
  const pending = [start];
  for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
    for (let edge = first[node]; edge < first[node + 1]; edge++) {
      if (marks[targets[edge]] || !follows(edge)) continue;
      marks[targets[edge]] = 1;
      pending.push(targets[edge]);
    }
  }
}

/** The edges with further ones from the root, which come first. */
function withRootEdges(edges: HeapEdges, retains: Uint8Array, added: readonly number[]): HeapEdges {
  const shift = added.length;
  const targets = new Uint32Array(edges.count + shift);
  targets.set(added);
  targets.set(edges.targets, shift);
  return {
    count: targets.length,
    first: edges.first.map((start, node) => (node === ROOT ? 0 : start + shift)),
    targets,
    kind: (edge) => (edge < shift ? EdgeKind.internal : edges.kind(edge - shift)),
    isWeak: (edge) => edge >= shift && !retains[edge - shift],
    name: (edge) => (edge < shift ? "unreachable" : edges.name(edge - shift)),
    nameKey: (edge) => (edge < shift ? -(2 ** 31) : edges.nameKey(edge - shift)),
  };
}
