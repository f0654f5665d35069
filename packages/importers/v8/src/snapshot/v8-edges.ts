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
const Meaning = {
  unread: 0,
  plain: 1,
  slot: 2,
  weakMapPair: 3,
  global: 4,
  value: 5,
  document: 6,
} as const;

// The name quotes the key and the value. If that makes it too long, V8 writes its format string.
const WEAK_MAP_PAIR = /^(\d+ \/ part of key |%d \/ %s$)/;

/** The property under which a window keeps its document. */
const DOCUMENT = "<symbol Window#DocumentCachedAccessor>";
/** What to call the lists that Chrome keeps for a page or an element, by their class. */
const LISTS = [
  ["::EventTargetData", "<listeners>"],
  ["::DOMTimerCoordinator", "<timers>"],
] as const;

/** Where a native context keeps its global object. */
const GLOBAL_SLOTS = ["global_object", "global_proxy_object", "extension"];

/**
 * Gives V8's edges their roles. As in Chrome DevTools, weak edges retain nothing, shortcuts count
 * only from the root, and a WeakMap's value is retained by its key, not by the table.
 */
export function describeV8Edges(
  snapshot: Snapshot,
  landmarks: () => ReadonlyMap<number, string>,
): Pick<Dialect, "assignRoles" | "edgeName"> {
  const { first, edgeTypes, edgeNames, targets, strings, header } = snapshot;
  const roleOfType = header.edgeTypes.map((type) => ROLES.get(type) ?? EdgeKind.internal);
  const [internal, element, shortcut, property] = [
    "internal",
    "element",
    "shortcut",
    "property",
  ].map((type) => header.edgeTypes.indexOf(type));
  const meanings = new Uint8Array(strings.count);
  const hiddenType = header.nodeTypes.indexOf("hidden");
  let isLandmark: Uint8Array | undefined;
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
    // A window is one object with its C++ side.
    const isGlobal =
      ["object", "native"].includes(snapshot.typeOf(targets[edge])) &&
      !snapshot.nameOf(targets[edge]).startsWith("system / ");
    return isGlobal ? EdgeKind.variable | RENAMED : PLUMBING;
  }

  /** For a reference that a group of roots or a C++ object has numbered. */
  function numberedRole(edge: number): Role {
    const type = snapshot.typeOf(targets[edge]);
    if (type === "synthetic") return EdgeKind.internal | RENAMED;
    return type === "native" && listIn(targets[edge]) ? EdgeKind.field | RENAMED : PLUMBING;
  }

  function listIn(node: number): string | undefined {
    const name = snapshot.nameOf(node);
    return LISTS.find(([ending]) => name.endsWith(ending))?.[1];
  }

  function markLandmarks(): Uint8Array {
    const marks = new Uint8Array(snapshot.count);
    for (const node of landmarks().keys()) marks[node] = 1;
    return marks;
  }

  return {
    assignRoles(holder, holderClass, roles) {
      const type = snapshot.typeOf(holder);
      const isNative = type === "synthetic" || type === "native";
      const isWindow = holderClass.startsWith("Window");
      isLandmark ??= markLandmarks();
      for (let edge = first[holder], end = first[holder + 1]; edge < end; edge++) {
        const edgeType = edgeTypes[edge];
        if (edgeType === internal) roles[edge] = internalRole(edge, holder, type, holderClass);
        else if (edgeType === element && isNative) roles[edge] = numberedRole(edge);
        else if (edgeType === shortcut && holder === ROOT) roles[edge] = globalRole(edge);
        else roles[edge] = roleOfType[edgeType];
        if (isWindow && edgeType === property && meaningOf(edge) === Meaning.document)
          roles[edge] |= RENAMED;
        if (isLandmark[targets[edge]])
          roles[edge] = (roles[edge] & WEAK) | EdgeKind.globals | UNNAMED;
      }
    },
    edgeName(edge) {
      if (edgeTypes[edge] === element) {
        return listIn(targets[edge]) ?? snapshot.nameOf(targets[edge]).replace(/[()]/g, "");
      }
      if (meaningOf(edge) === Meaning.document) return "document";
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
  if (name === DOCUMENT) return Meaning.document;
  return GLOBAL_SLOTS.includes(name) ? Meaning.global : Meaning.plain;
}
