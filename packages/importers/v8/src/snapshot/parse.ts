import { Column, type Input, type Output } from "@profpipe/core";
import { StringTable } from "@profpipe/core/internal";
import type { Fail } from "../json-shapes.js";
import { type Header, parseHeader } from "./header.js";
import { Snapshot, type Tables } from "./snapshot.js";
import { EdgeTable, LocationTable, NodeTable } from "./tables.js";
import type { Traces } from "./v8-sites.js";

const KEYS = ["snapshot", "nodes", "edges", "locations", "strings"];

export interface Parsed {
  readonly snapshot: Snapshot;
  /** A file that is cut short has none. */
  readonly traces: Traces | undefined;
}

/** Reads a snapshot into columns. Its keys may come in any order. */
export async function parseSnapshot(input: Input, out: Output): Promise<Parsed> {
  const fail: Fail = (reason) => input.fail(reason);
  const json = input.json();
  const strings = new StringTable();
  const seen = new Set<string>();
  const traces = { functions: new Column(Float64Array), tree: [] as unknown };
  // Numbers mean nothing before the header has come, as in a file whose keys were sorted.
  const waiting: { key: keyof Tables; batch: Uint32Array | Float64Array }[] = [];
  let start: { header: Header; tables: Tables } | undefined;

  function begin(header: Header): void {
    const tables = {
      nodes: new NodeTable(header, fail),
      edges: new EdgeTable(header, fail),
      locations: new LocationTable(header, fail),
    };
    start = { header, tables };
    for (const { key, batch } of waiting.splice(0)) tables[key].add(new Float64Array(batch));
  }

  let isWhole = true;
  try {
    await json.members(async (key) => {
      if (key === "trace_tree") return void (traces.tree = await json.value());
      if (key === "trace_function_infos")
        return json.numbers((batch) => batch.forEach((number) => traces.functions.push(number)));
      if (!KEYS.includes(key)) return;
      if (seen.has(key)) fail(`there is a second "${key}"`);
      seen.add(key);
      if (key === "snapshot") return begin(parseHeader(await json.value(), input));
      if (key === "strings") {
        return json.scanItems((scanner) => {
          scanner.string();
          strings.add(scanner.textBytes, scanner.textStart, scanner.textEnd);
        });
      }
      const table = key as keyof Tables;
      return json.numbers((batch) => {
        if (start) start.tables[table].add(batch);
        else waiting.push({ key: table, batch: compactCopy(batch) });
      });
    });
  } catch (error) {
    out.recover(error);
    if (!start) throw error;
    isWhole = false;
  }

  const missing = KEYS.find((key) => key !== "locations" && !seen.has(key));
  if (!start || (isWhole && missing)) return fail(`the heap snapshot has no "${missing}"`);
  if (isWhole) checkCounts(start.header, start.tables, fail);
  const snapshot = new Snapshot(start.header, start.tables, strings);
  if (isWhole) checkNames(snapshot, fail);
  return { snapshot, traces: isWhole ? traces : undefined };
}

function compactCopy(batch: Float64Array): Uint32Array | Float64Array {
  const narrow = new Uint32Array(batch);
  return narrow.every((value, i) => value === batch[i]) ? narrow : batch.slice();
}

function checkCounts({ nodeCount, edgeCount }: Header, tables: Tables, fail: Fail): void {
  for (const key of ["nodes", "edges", "locations"] as const) {
    if (tables[key].endsInsideRow) fail(`"${key}" ends in the middle of a row`);
  }
  const { nodes, edges } = tables;
  if (nodes.count !== nodeCount) fail(`${nodeCount} nodes are declared, but ${nodes.count} given`);
  if (edges.count !== edgeCount) fail(`${edgeCount} edges are declared, but ${edges.count} given`);
  const claimed = nodes.claimedEdges;
  if (claimed !== edgeCount) fail(`the nodes claim ${claimed} edges, but there are ${edgeCount}`);
}

function checkNames(snapshot: Snapshot, fail: Fail): void {
  const { names, edgeNames } = snapshot;
  const { count } = snapshot.strings;
  for (let node = 0; node < names.length; node++) {
    if (names[node] >= count) fail(`the name of node ${node} is not among the strings`);
  }
  for (let edge = 0; edge < edgeNames.length; edge++) {
    if (edgeNames[edge] >= count && !snapshot.isPositional(edge)) {
      fail(`the name of edge ${edge} is not among the strings`);
    }
  }
}
