// A call graph is a flow: what goes into a function is its own cost plus that of its calls.
import type { CallGraph, Edge, Vertex } from "./graph.js";

/** One metric of a graph, without cycles, and with no more going into a vertex than comes out. */
export interface Flow {
  /** By edge. */
  readonly weights: Float64Array;
  /** By vertex: the part of its cost that no caller accounts for. */
  readonly uncalled: Float64Array;
  /** Callers come before their callees. */
  readonly order: readonly Vertex[];
}

export function flowOf(graph: CallGraph, metric: number): Flow {
  const weights = Float64Array.from(graph.edges, ({ cost }) => cost.values[metric]);
  const calleesFirst = cancelCycles(graph, weights);
  const incoming = graph.vertices.map((): Edge[] => []);
  for (const edge of graph.edges) if (edge.to) incoming[edge.to.id].push(edge);

  const sum = (edges: readonly Edge[]): number =>
    edges.reduce((total, { id }) => total + weights[id], 0);
  const uncalled = new Float64Array(graph.vertices.length);
  for (const vertex of calleesFirst) {
    const calls = incoming[vertex.id];
    let excess = sum(calls) - sum(vertex.edges);
    uncalled[vertex.id] = Math.max(0, -excess);
    // A signal or a switch of stacks can leave a call with more than its callee has.
    for (const { id } of excess > 0 ? calls.sort((a, b) => weights[b.id] - weights[a.id]) : []) {
      const cut = Math.min(excess, weights[id]);
      weights[id] -= cut;
      excess -= cut;
    }
  }
  return { weights, uncalled, order: calleesFirst.reverse() };
}

/**
 * Recursion counts a cost again on each way round a cycle. This takes that off, by lowering each
 * cycle until one of its calls has nothing left. It gives the vertices, callees first.
 */
function cancelCycles({ vertices }: CallGraph, weights: Float64Array): Vertex[] {
  const [UNSEEN, DONE] = [-1, -2];
  const depths = new Int32Array(vertices.length).fill(UNSEEN);
  /** By vertex, the index of the edge that it is following. */
  const next = new Int32Array(vertices.length);
  const edgeOf = (vertex: Vertex): Edge | undefined => vertex.edges.at(next[vertex.id]);
  const done: Vertex[] = [];
  const path: Vertex[] = [];
  const enter = (vertex: Vertex): number => (depths[vertex.id] = path.push(vertex) - 1);

  function cancel(start: number): void {
    const cycle = path.slice(start).map((vertex) => (edgeOf(vertex) as Edge).id);
    const least = cycle.reduce((weight, id) => Math.min(weight, weights[id]), Infinity);
    for (const id of cycle) weights[id] -= least;
    const broken = start + cycle.findIndex((id) => weights[id] === 0);
    for (const { id } of path.splice(broken + 1)) depths[id] = UNSEEN;
  }

  for (const root of vertices) {
    if (depths[root.id] === UNSEEN) enter(root);
    while (path.length > 0) {
      const vertex = path[path.length - 1];
      const edge = edgeOf(vertex);
      if (!edge) {
        depths[vertex.id] = DONE;
        done.push(path.pop() as Vertex);
      } else if (!edge.to || weights[edge.id] === 0 || depths[edge.to.id] === DONE)
        next[vertex.id]++;
      else if (depths[edge.to.id] === UNSEEN) enter(edge.to);
      else cancel(depths[edge.to.id]);
    }
  }
  return done;
}
