import { EdgeKind } from "@profpipe/core";
import { type Dialect, RENAMED, type Role, UNNAMED, WEAK } from "./heap.js";
import type { Snapshot } from "./snapshot.js";
import { findExportCells } from "./v8-exports.js";

const ROOT = 0;
const PLUMBING = EdgeKind.internal | UNNAMED;

/** The roles that an edge's type decides alone. */
const ROLES = new Map<string, Role>([
  ["property", EdgeKind.field],
  ["element", EdgeKind.element],
  ["context", EdgeKind.variable],
  ["hidden", PLUMBING],
  ["weak", EdgeKind.internal | WEAK],
  // It skips a step that other edges take, as from a bound function to an argument.
  ["shortcut", EdgeKind.internal | WEAK],
]);

/** What the name of an `internal` edge says about it. */
const Meaning = { unread: 0, plain: 1, slot: 2, weakMapPair: 3, global: 4, value: 5 } as const;

// The name quotes the key and the value. If that makes it too long, V8 writes its format string.
const WEAK_MAP_PAIR = /^(\d+ \/ part of key |%d \/ %s$)/;

/** Where a native context keeps its global object. */
const GLOBAL_SLOTS = ["global_object", "global_proxy_object", "extension"];

/**
 * Gives V8's edges the roles that Chrome DevTools does: weak edges retain nothing, shortcuts count
 * only from the root, and a WeakMap's value is retained by its key, not by the table.
 */
export function describeV8Edges(snapshot: Snapshot): Pick<Dialect, "assignRoles" | "edgeName"> {
  const { first, edgeTypes, edgeNames, targets, strings, header } = snapshot;
  const roleOfType = header.edgeTypes.map((type) => ROLES.get(type) ?? EdgeKind.internal);
  const [internal, element, shortcut] = ["internal", "element", "shortcut"].map((type) =>
    header.edgeTypes.indexOf(type),
  );
  const meanings = new Uint8Array(strings.count);
  const hiddenType = header.nodeTypes.indexOf("hidden");
  let exportCells: Map<number, string> | undefined;

  function exportIn(node: number): string | undefined {
    if (snapshot.types[node] !== hiddenType) return undefined;
    return (exportCells ??= findExportCells(snapshot)).get(node);
  }

  function meaningOf(edge: number): number {
    const id = edgeNames[edge];
    if (id >= meanings.length) return Meaning.plain;
    return (meanings[id] ||= readMeaning(strings.get(id)));
  }

  function isTableOf(pair: number, holder: number, type: string): boolean {
    if (type === "array" || type === "hidden") return true;
    return snapshot.edgeName(pair).endsWith(`(table @${snapshot.ids[holder]})`);
  }

  function internalRole(edge: number, holder: number, type: string, holderClass: string): Role {
    switch (meaningOf(edge)) {
      case Meaning.slot:
        return isList(type, holderClass) && !exportIn(targets[edge]) ? EdgeKind.element : PLUMBING;
      case Meaning.value:
        return exportIn(holder) ? EdgeKind.variable | RENAMED : EdgeKind.internal;
      case Meaning.weakMapPair:
        return isTableOf(edge, holder, type) ? PLUMBING | WEAK : EdgeKind.field | RENAMED;
      case Meaning.global:
        return holderClass === "system / NativeContext" ? globalRole(edge) : EdgeKind.internal;
      default:
        return EdgeKind.internal;
    }
  }

  function globalRole(edge: number): Role {
    return snapshot.typeOf(targets[edge]) === "object" ? EdgeKind.variable | RENAMED : PLUMBING;
  }

  /** For a reference that a group of roots or a C++ object has numbered. */
  function numberedRole(edge: number): Role {
    return snapshot.typeOf(targets[edge]) === "synthetic" ? EdgeKind.internal | RENAMED : PLUMBING;
  }

  return {
    assignRoles(holder, holderClass, roles) {
      const type = snapshot.typeOf(holder);
      const isNative = type === "synthetic" || type === "native";
      for (let edge = first[holder], end = first[holder + 1]; edge < end; edge++) {
        const edgeType = edgeTypes[edge];
        if (edgeType === internal) roles[edge] = internalRole(edge, holder, type, holderClass);
        else if (edgeType === element && isNative) roles[edge] = numberedRole(edge);
        else if (edgeType === shortcut && holder === ROOT) roles[edge] = globalRole(edge);
        else roles[edge] = roleOfType[edgeType];
      }
    },
    edgeName(edge) {
      if (edgeTypes[edge] === element) return snapshot.nameOf(targets[edge]).replace(/[()]/g, "");
      if (meaningOf(edge) === Meaning.value) return exportIn(snapshot.holderOf(edge)) ?? "";
      return meaningOf(edge) === Meaning.weakMapPair ? "<WeakMap value>" : "globalThis";
    },
  };
}

/** The tables of Maps and Sets, and the stores of arrays, are lists of the program's values. */
function isList(type: string, holderClass: string): boolean {
  return type === "array" ? holderClass !== "(object properties)" : holderClass.includes("Hash");
}

function readMeaning(name: string): number {
  if (WEAK_MAP_PAIR.test(name)) return Meaning.weakMapPair;
  if (/^\d+( \/ |$)/.test(name)) return Meaning.slot;
  if (name === "value") return Meaning.value;
  return GLOBAL_SLOTS.includes(name) ? Meaning.global : Meaning.plain;
}
