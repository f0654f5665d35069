import { partitionPoint, type StringTable } from "@profpipe/core/internal";
import type { Header } from "./header.js";
import { type EdgeTable, type LocationTable, NO_POSITION, type NodeTable } from "./tables.js";

export interface Tables {
  readonly nodes: NodeTable;
  readonly edges: EdgeTable;
  readonly locations: LocationTable;
}

/** A snapshot as its file spells it, in columns. Node `i` holds edges `first[i]` to `first[i + 1]`. */
export class Snapshot {
  readonly header: Header;
  readonly strings: StringTable;
  readonly count: number;
  readonly types: Uint8Array;
  readonly names: Uint32Array;
  readonly ids: Float64Array;
  readonly sizes: Float64Array;
  /** Each node's {@link Link}. */
  readonly links: Uint8Array;
  /** The id of each node's place in the tree of allocations, or 0. */
  readonly traces: Uint32Array | undefined;
  readonly first: Uint32Array;
  readonly edgeTypes: Uint8Array;
  readonly edgeNames: Uint32Array;
  readonly targets: Uint32Array;
  readonly #positionalTypes: boolean[];
  readonly #locations: LocationTable;
  /** Each node's row in the locations, plus one. */
  #locationRows: Uint32Array | undefined;

  constructor(header: Header, { nodes, edges, locations }: Tables, strings: StringTable) {
    this.header = header;
    this.strings = strings;
    this.count = nodes.count;
    this.types = nodes.types.view();
    this.names = nodes.names.view();
    this.ids = nodes.ids.view();
    this.sizes = nodes.sizes.view();
    this.links = nodes.links.view();
    this.traces = nodes.traces?.view();
    // A truncated snapshot keeps the edges that came, provided that all their targets did.
    this.first = offsetsOf(
      nodes.edgeCounts.view(),
      nodes.count < header.nodeCount ? 0 : edges.count,
    );
    const edgeCount = this.first[this.count];
    this.edgeTypes = edges.types.data.subarray(0, edgeCount);
    this.edgeNames = edges.names.data.subarray(0, edgeCount);
    this.targets = edges.targets.data.subarray(0, edgeCount);
    this.#locations = locations;
    this.#positionalTypes = header.edgeTypes.map(
      (type) => type === "element" || (type === "hidden" && !header.isJulia),
    );
  }

  typeOf(node: number): string {
    return this.header.nodeTypes[this.types[node]];
  }

  nodesOfType(type: string): Iterable<number> {
    return indicesOf(this.types, this.header.nodeTypes.indexOf(type));
  }

  /** For a string, this is its contents. */
  nameOf(node: number): string {
    return this.strings.get(this.names[node]);
  }

  /** Where a closure is defined, or zeros. */
  locationOf(node: number): { line: number; column: number } {
    const { nodes, lines, columns, count } = this.#locations;
    if (!this.#locationRows) {
      this.#locationRows = new Uint32Array(this.count);
      for (let row = 0; row < count; row++) this.#locationRows[nodes.data[row]] = row + 1;
    }
    const row = this.#locationRows[node] - 1;
    return row < 0 ? { line: 0, column: 0 } : { line: lines.data[row], column: columns.data[row] };
  }

  /** True when the edge has a number for a name, not the id of a string. */
  isPositional(edge: number): boolean {
    return this.#positionalTypes[this.edgeTypes[edge]];
  }

  edgeName(edge: number): string {
    const name = this.edgeNames[edge];
    if (!this.isPositional(edge)) return this.strings.get(name);
    return name === NO_POSITION ? "" : String(name);
  }

  /** The node that an edge starts from. */
  holderOf(edge: number): number {
    return partitionPoint(this.count - 1, (node) => this.first[node + 1] <= edge);
  }

  /** Where the edge of `node` with this type and name leads. It passes `undefined` on. */
  follow(node: number | undefined, type: string, name: string): number | undefined {
    const edge = this.findEdge(node, type, name);
    return edge === undefined ? undefined : this.targets[edge];
  }

  findEdge(node: number | undefined, type: string, name: string): number | undefined {
    if (node === undefined) return undefined;
    const code = this.header.edgeTypes.indexOf(type);
    for (let edge = this.first[node]; edge < this.first[node + 1]; edge++) {
      if (this.edgeTypes[edge] === code && this.edgeName(edge) === name) return edge;
    }
    return undefined;
  }
}

/** Where a rare value is. The built-in search skips the rest faster than a loop that runs once. */
export function* indicesOf(values: Uint8Array, value: number): Iterable<number> {
  for (let at = -1; (at = values.indexOf(value, at + 1)) >= 0;) yield at;
}

function offsetsOf(counts: Uint32Array, limit: number): Uint32Array {
  const offsets = new Uint32Array(counts.length + 1);
  for (let i = 0; i < counts.length; i++) offsets[i + 1] = Math.min(offsets[i] + counts[i], limit);
  return offsets;
}
