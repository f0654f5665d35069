import { Column, type NumberArray } from "@profpipe/core";
import type { Fail } from "../json-shapes.js";
import type { Header } from "./header.js";

/** The position of an element that has none. Julia writes 2^64 - 1. */
export const NO_POSITION = 0xffff_ffff;

/** The values of `detachedness`: whether a DOM node is in its document. */
export const Link = { unknown: 0, attached: 1, detached: 2 } as const;

/** How far ahead of the rows seen so far a declared count is believed. */
const TRUST = 64;

/** Cuts one of a snapshot's flat arrays into rows, batch by batch, and keeps them as columns. */
export abstract class Table {
  /** The rows so far. */
  count = 0;
  protected readonly header: Header;
  protected readonly fail: Fail;
  readonly #columns: Column<NumberArray>[] = [];
  readonly #declared: number;
  /** The start of a row that the last batch cut off. */
  readonly #cutRow: Float64Array;
  #cutLength = 0;

  constructor(header: Header, fail: Fail, width: number, declared: number) {
    this.header = header;
    this.fail = fail;
    this.#declared = declared;
    this.#cutRow = new Float64Array(width);
  }

  get endsInsideRow(): boolean {
    return this.#cutLength > 0;
  }

  add(batch: Float64Array): void {
    const width = this.#cutRow.length;
    let at = 0;
    while (this.#cutLength > 0 && at < batch.length) {
      this.#cutRow[this.#cutLength] = batch[at++];
      this.#cutLength = (this.#cutLength + 1) % width;
      if (this.#cutLength === 0) this.#addRows(this.#cutRow);
    }
    if (at === batch.length) return;
    this.#cutLength = (batch.length - at) % width;
    const end = batch.length - this.#cutLength;
    this.#addRows(batch.subarray(at, end));
    this.#cutRow.set(batch.subarray(end));
  }

  protected column<T extends NumberArray>(type: new (length: number) => T): Column<T> {
    const column = new Column(type);
    this.#columns.push(column);
    return column;
  }

  /** Writes whole rows into the columns, from `count` on. There is room for them. */
  protected abstract store(rows: Float64Array): void;

  #addRows(rows: Float64Array): void {
    const needed = this.count + rows.length / this.#cutRow.length;
    const room = this.#declared <= needed * TRUST ? Math.max(this.#declared, needed) : needed;
    for (const column of this.#columns) column.reserve(room);
    this.store(rows);
    for (const column of this.#columns) column.length = needed;
    this.count = needed;
  }
}

export class NodeTable extends Table {
  readonly types: Column<Uint8Array> = this.column(Uint8Array);
  readonly names: Column<Uint32Array> = this.column(Uint32Array);
  readonly ids: Column<Float64Array> = this.column(Float64Array);
  readonly sizes: Column<Float64Array> = this.column(Float64Array);
  readonly edgeCounts: Column<Uint32Array> = this.column(Uint32Array);
  readonly links: Column<Uint8Array> = this.column(Uint8Array);
  readonly traces: Column<Uint32Array> | undefined = this.header.traces && this.column(Uint32Array);
  /** The sum of `edgeCounts`. */
  claimedEdges = 0;

  constructor(header: Header, fail: Fail) {
    super(header, fail, header.node.width, header.nodeCount);
  }

  protected store(rows: Float64Array): void {
    const { node: field, nodeTypes } = this.header;
    for (let at = 0, node = this.count; at < rows.length; at += field.width, node++) {
      const type = rows[at + field.type];
      const name = rows[at + field.name];
      const size = rows[at + field.self_size];
      const edgeCount = rows[at + field.edge_count];
      if (!isIndex(type) || type >= nodeTypes.length) this.fail(`node ${node} has an unknown type`);
      if (!isIndex(name)) this.fail(`node ${node} has an impossible name`);
      if (!Number.isSafeInteger(size) || size < 0) this.fail(`node ${node} has an impossible size`);
      if (!isIndex(edgeCount)) this.fail(`node ${node} has an impossible number of edges`);
      // The byte keeps it modulo TYPE_CODES.
      this.types.data[node] = type;
      this.names.data[node] = name;
      this.ids.data[node] = rows[at + field.id];
      this.sizes.data[node] = size;
      this.edgeCounts.data[node] = edgeCount;
      this.claimedEdges += edgeCount;
      if (field.detachedness >= 0) this.links.data[node] = rows[at + field.detachedness];
      if (this.traces) this.traces.data[node] = rows[at + field.trace_node_id];
    }
  }
}

export class EdgeTable extends Table {
  readonly types: Column<Uint8Array> = this.column(Uint8Array);
  readonly names: Column<Uint32Array> = this.column(Uint32Array);
  readonly targets: Column<Uint32Array> = this.column(Uint32Array);

  constructor(header: Header, fail: Fail) {
    super(header, fail, header.edge.width, header.edgeCount);
  }

  protected store(rows: Float64Array): void {
    const { edge: field, edgeTypes, node, nodeCount } = this.header;
    const types = this.types.data;
    const names = this.names.data;
    const targets = this.targets.data;
    for (let at = 0, edge = this.count; at < rows.length; at += field.width, edge++) {
      const type = rows[at + field.type];
      const name = rows[at + field.name_or_index];
      const target = rows[at + field.to_node] / node.width;
      if (!isIndex(type) || type >= edgeTypes.length) this.fail(`edge ${edge} has an unknown type`);
      if (!isIndex(target) || target >= nodeCount) this.fail(`edge ${edge} leads to no node`);
      types[edge] = type;
      names[edge] = isIndex(name) ? name : NO_POSITION;
      targets[edge] = target;
    }
  }
}

/** Where closures, and the constructors of objects, are defined. */
export class LocationTable extends Table {
  readonly nodes: Column<Uint32Array> = this.column(Uint32Array);
  /** From 1; 0 where V8 does not know. */
  readonly lines: Column<Uint32Array> = this.column(Uint32Array);
  readonly columns: Column<Uint32Array> = this.column(Uint32Array);

  constructor(header: Header, fail: Fail) {
    super(header, fail, header.location?.width ?? 1, 0);
  }

  protected store(rows: Float64Array): void {
    const { location: field, node, nodeCount } = this.header;
    if (!field) this.fail('there are "locations", but no "location_fields"');
    for (let at = 0, row = this.count; at < rows.length; at += field.width, row++) {
      const located = rows[at + field.object_index] / node.width;
      if (!isIndex(located) || located >= nodeCount) this.fail(`location ${row} is of no node`);
      this.nodes.data[row] = located;
      this.lines.data[row] = Math.max(0, rows[at + field.line] + 1);
      // A wrapper, such as Vitest's, begins before its script, and V8 writes that column unsigned.
      const column = field.column < 0 ? -1 : rows[at + field.column] | 0;
      this.columns.data[row] = Math.max(0, column + 1);
    }
  }
}

function isIndex(value: number): boolean {
  return value >>> 0 === value;
}
