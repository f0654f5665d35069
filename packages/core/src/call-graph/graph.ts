import type { Frame, Func } from "../stacks/stack.js";
import { cached } from "../util/cached.js";

/** What one place in a function costs: by itself or, with a `callee`, in its calls of that. */
export interface CallCost {
  /** The function, with the line if that is known. */
  readonly frame: Frame;
  /** For a place in inlined code: the frames within `frame`, outermost first. */
  readonly inlined?: readonly Frame[];
  readonly callee?: Frame;
  /** One for each metric. Those of a call include all that it led to. */
  readonly values: readonly number[];
  /** Keeps the calls of one function apart, such as by their callers. */
  readonly context?: string;
  readonly calleeContext?: string;
  /** True for a context in which the function is already running further out. */
  readonly isRecursive?: boolean;
}

/** A function in one context. */
export interface Vertex {
  readonly id: number;
  readonly func: Func;
  readonly edges: Edge[];
  isRecursive: boolean;
}

/** A call or, without `to`, a vertex's own cost. */
export interface Edge {
  readonly id: number;
  readonly cost: CallCost;
  readonly from: Vertex;
  readonly to: Vertex | undefined;
}

export interface CallGraph {
  readonly vertices: readonly Vertex[];
  readonly edges: readonly Edge[];
}

export function graphOf(costs: Iterable<CallCost>): CallGraph {
  const [vertices, edges]: [Vertex[], Edge[]] = [[], []];
  const byFunc = new Map<Func, Map<string, Vertex>>();
  function vertexOf({ func }: Frame, context = ""): Vertex {
    const byContext = cached(byFunc, func, () => new Map<string, Vertex>());
    return cached(byContext, context, () => {
      const vertex = { id: vertices.length, func, edges: [], isRecursive: false };
      vertices.push(vertex);
      return vertex;
    });
  }
  for (const cost of costs) {
    const from = vertexOf(cost.frame, cost.context);
    const to = cost.callee && vertexOf(cost.callee, cost.calleeContext);
    from.isRecursive ||= cost.isRecursive === true;
    // What a function's call of itself costs is in its other edges already.
    if (to === from) continue;
    const edge = { id: edges.length, cost, from, to };
    edges.push(edge);
    from.edges.push(edge);
  }
  return { vertices, edges };
}

/** True if the graph leaves open on whose behalf some function made its calls. */
export function isAmbiguous({ edges, vertices }: CallGraph): boolean {
  const callers = new Map<Vertex, Vertex>();
  const calling = new Set(vertices.filter((vertex) => vertex.edges.some(({ to }) => to)));
  return edges.some(
    ({ from, to }) => to && calling.has(to) && cached(callers, to, () => from) !== from,
  );
}
