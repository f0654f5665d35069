import { Column, EdgeKind, type Heap, PairIndex } from "@profpipe/core";
import { HIDDEN_KEY } from "@profpipe/core/internal";
import { ROOT } from "../graph/forest.js";
import type { ShortestPaths } from "../graph/shortest-paths.js";
import { hash, HIGH, LOW } from "../hash.js";
import { looksLikeData, ROOT_STEP, type Step, type StepKind } from "./step.js";

/**
 * Numbers the last steps of objects' paths by content. A map with a million keys has a million
 * steps, so a step is kept as one object that it leads to, and is spelled only on demand.
 */
export class StepIndex {
  readonly #heap: Heap;
  readonly #paths: ShortestPaths;
  readonly #byContent = new PairIndex();
  readonly #example = new Column(Int32Array);
  readonly #kind = new Column(Uint8Array);
  readonly #isData = new Column(Uint8Array);
  readonly #target = new Column(Int32Array);
  readonly #targets = new PairIndex();
  /** A shortcut from an edge's name key and the object's looks, which spares spelling the name. */
  readonly #byKey = new PairIndex();
  readonly #titled = new PairIndex();
  readonly #stepOfKey = new Column(Int32Array);

  constructor(heap: Heap, paths: ShortestPaths) {
    this.#heap = heap;
    this.#paths = paths;
  }

  get size(): number {
    return this.#example.length;
  }

  /** The step that leads to a reachable object. */
  stepTo(object: number): number {
    const heap = this.#heap;
    const kind = this.#kindTo(object);
    if (kind === ROOT_STEP) return this.#intern(object);
    const key = kind === EdgeKind.element ? 0 : heap.edges.nameKey(this.#paths.via[object]);
    const known = this.#byKey.intern(
      key,
      this.#looksOf(object) * 16 + kind * 2 + (key < 0 ? 1 : 0),
    );
    if (known === this.#stepOfKey.length) this.#stepOfKey.push(this.#intern(object));
    return this.#stepOfKey.data[known];
  }

  kind(step: number): StepKind {
    return this.#kind.data[step] as StepKind;
  }

  /** See {@link looksLikeData}. An element is data if it stands for keys that were left out. */
  isData(step: number): boolean {
    return this.#isData.data[step] === 1;
  }

  /** A number that steps share if they differ in nothing but their kind and name. */
  target(step: number): number {
    return this.#target.data[step];
  }

  describe(step: number): Step {
    return this.#describeTo(this.#example.data[step]);
  }

  /** A number for the object's shape and, if it has one, its own name. */
  #looksOf(object: number): number {
    const { shapeOf, shapes } = this.#heap;
    const shape = shapeOf[object];
    const title = this.#heap.name(object);
    if (title === undefined) return shape;
    return shapes.length + this.#titled.intern(hash(title, shape, LOW), hash(title, shape, HIGH));
  }

  #kindTo(object: number): StepKind {
    if (this.#paths.parent[object] === ROOT) return ROOT_STEP;
    const kind = this.#heap.edges.kind(this.#paths.via[object]);
    return kind === EdgeKind.key ? EdgeKind.element : kind;
  }

  #describeTo(object: number): Step {
    const heap = this.#heap;
    const kind = this.#kindTo(object);
    const via = this.#paths.via[object];
    const shape = heap.shapes[heap.shapeOf[object]];
    let name = "";
    if (kind === ROOT_STEP) name = heap.roots[via].name;
    else if (kind !== EdgeKind.element) name = heap.edges.name(via);
    return {
      kind,
      name,
      class: shape.class,
      title: heap.name(object) ?? "",
      internal: shape.internal === true,
      repeats: false,
      skips: false,
    };
  }

  #intern(object: number): number {
    const { kind, name, class: className, title, internal } = this.#describeTo(object);
    const low = hash(title, hash(className, Number(internal), LOW), LOW);
    const high = hash(title, hash(className, Number(internal), HIGH), HIGH);
    const step = this.#byContent.intern(hash(name, low + kind, LOW), hash(name, high + kind, HIGH));
    if (step === this.size) {
      const isHidden =
        kind === EdgeKind.element && this.#heap.edges.name(this.#paths.via[object]) === HIDDEN_KEY;
      this.#example.push(object);
      this.#kind.push(kind);
      this.#isData.push(Number(isHidden || (name !== "" && looksLikeData(name))));
      this.#target.push(this.#targets.intern(low, high));
    }
    return step;
  }
}
