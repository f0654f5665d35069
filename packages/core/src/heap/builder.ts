import { createLabelTable } from "../events/labels.js";
import { cached } from "../util/cached.js";
import { Column } from "../util/column.js";
import { EdgeBuilder } from "./edge-builder.js";
import type { EdgeKind, Heap, HeapEdges, HeapRoot, Shape } from "./heap.js";

export type ShapeId = number & { readonly brand: "ShapeId" };

/** What an importer can tell on demand, so that nothing is spelled out per object in advance. */
export interface HeapDetails extends Partial<
  Pick<Heap, "id" | "name" | "text" | "declaresFields" | "sites">
> {
  /** The name of an edge that was added with a number for a name. By default, that number. */
  readonly edgeName?: (kind: EdgeKind, key: number) => string;
  /** Adds further edges to the builder. It runs when `heap.edges` is first used, if ever. */
  readonly addEdges?: () => void;
}

/**
 * Packs objects and edges into a {@link Heap}.
 *
 * @example
 * ```ts
 * const builder = createHeapBuilder();
 * const list = builder.object(builder.shape({ type: "array" }), 64);
 * const item = builder.object(builder.shape({ type: "object", class: "Player" }), 32);
 * builder.edge(list, item, EdgeKind.element, 0);
 * builder.root(list, "players");
 * const heap = builder.build();
 * ```
 */
export interface HeapBuilder {
  /** Interns a shape. Keep the result: this is too slow to call for each of millions of objects. */
  shape(init: Pick<Shape, "type"> & Partial<Shape>): ShapeId;
  /** Adds an object and returns its index, which counts up from 0. */
  object(shape: ShapeId, bytes: number): number;
  /**
   * Adds a reference between two indices; the objects may be added later. A `name` that is a
   * number (32 bits, unsigned) is a position, or a key for {@link HeapDetails.edgeName}.
   */
  edge(from: number, to: number, kind: EdgeKind, name?: string | number, weak?: boolean): void;
  root(index: number, name: string, options?: { fallback?: boolean }): void;
  /** Saves copying when the totals are known in advance. */
  reserve(counts: { objects?: number; edges?: number }): void;
  build(details?: HeapDetails): Heap;
}

export function createHeapBuilder(): HeapBuilder {
  const internLabels = createLabelTable();
  const shapes: Shape[] = [];
  const shapeIds = new Map<string, ShapeId>();
  const shapeOf = new Column(Uint32Array);
  const bytes = new Column(Float64Array);
  const roots: HeapRoot[] = [];
  let edges = new EdgeBuilder();

  function lazyEdges(details: HeapDetails): () => HeapEdges {
    let { addEdges } = details;
    const { edgeName = (_kind, key) => String(key) } = details;
    let built: HeapEdges | undefined;
    return () => {
      if (built) return built;
      addEdges?.();
      built = edges.build(bytes.length, edgeName);
      // Both can hold columns as large as the heap's own.
      addEdges = undefined;
      edges = new EdgeBuilder();
      return built;
    };
  }

  return {
    shape({ type, class: finer = type, labels = {}, internal = false }) {
      const shape = {
        type,
        class: finer,
        labels: internLabels(labels),
        ...(internal && { internal }),
      };
      return cached(shapeIds, JSON.stringify(shape), () => (shapes.push(shape) - 1) as ShapeId);
    },
    object(shape, size) {
      shapeOf.push(shape);
      bytes.push(size);
      return bytes.length - 1;
    },
    edge(from, to, kind, name = "", weak = false) {
      edges.add(from, to, kind, name, weak);
    },
    root(index, name, { fallback = false } = {}) {
      roots.push({ index, name, fallback });
    },
    reserve({ objects = 0, edges: edgeCount = 0 }) {
      shapeOf.reserve(objects);
      bytes.reserve(objects);
      edges.reserve(edgeCount);
    },
    build(details = {}) {
      const stray = roots.find(({ index }) => !(index >= 0 && index < bytes.length));
      if (stray) throw new RangeError(`root ${stray.index} is no object of this heap`);
      const resolveEdges = lazyEdges(details);
      return {
        count: bytes.length,
        bytes: bytes.view(),
        shapeOf: shapeOf.view(),
        shapes,
        roots,
        declaresFields: details.declaresFields,
        sites: details.sites,
        get edges(): HeapEdges {
          return resolveEdges();
        },
        id: details.id ?? String,
        name: details.name ?? nothing,
        text: details.text ?? nothing,
      };
    },
  };
}

function nothing(): undefined {
  return undefined;
}
