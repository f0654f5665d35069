import type { Snapshot } from "./snapshot.js";

const MODULE = /^system \/ (SourceText|Synthetic)Module$/;
const CELL = "system / Cell";

/**
 * The cells that hold what ES modules export, with the name of each. No edge has that name: a
 * module has a hash table, in which each name comes just before its cell.
 */
export function findExportCells(snapshot: Snapshot): Map<number, string> {
  const { first, targets, types, header } = snapshot;
  const hidden = header.nodeTypes.indexOf("hidden");
  const isCell = (node: number): boolean =>
    types[node] === hidden && snapshot.nameOf(node) === CELL;
  const cells = new Map<number, string>();

  function readTable(table: number): void {
    for (let edge = first[table] + 1; edge < first[table + 1]; edge++) {
      const [key, cell] = [targets[edge - 1], targets[edge]];
      if (!isCell(cell) || snapshot.typeOf(key) !== "string" || cells.has(cell)) continue;
      cells.set(cell, snapshot.nameOf(key));
    }
  }

  for (const node of snapshot.nodesOfType("hidden")) {
    if (!MODULE.test(snapshot.nameOf(node))) continue;
    for (let edge = first[node]; edge < first[node + 1]; edge++) {
      if (snapshot.typeOf(targets[edge]) === "array") readTable(targets[edge]);
    }
  }
  return cells;
}
