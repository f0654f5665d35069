import { EdgeKind, type Shape } from "@profpipe/core";
import { type Dialect, RENAMED, type Role, UNNAMED, WEAK } from "./heap.js";
import type { Snapshot } from "./snapshot.js";
import { blockVariables } from "./v8-blocks.js";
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
): Pick<Dialect, "findRoles" | "edgeName"> {
  const { first, edgeTypes, edgeNames, targets, strings, header } = snapshot;
  const roleOfType = header.edgeTypes.map((type) => ROLES.get(type) ?? EdgeKind.internal);
  const [internal, element, shortcut, property, hidden] = [
    "internal",
    "element",
    "shortcut",
    "property",
    "hidden",
  ].map((type) => header.edgeTypes.indexOf(type));
  const meanings = new Uint8Array(strings.count);
  const hiddenType = header.nodeTypes.indexOf("hidden");
  const blockVariable = blockVariables(snapshot);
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

  function isTableOf(pair: number, holder: number): boolean {
    return snapshot.edgeName(pair).endsWith(`(table @${snapshot.ids[holder]})`);
  }

  function roleOf(edge: number, holder: number, traits: Traits): Role {
    const type = edgeTypes[edge];
    if (type === internal) return internalRole(edge, holder, traits);
    if (type === element && traits.isNative) return numberedRole(edge);
    if (type === hidden && traits.isContext && blockVariable(edge, holder))
      return EdgeKind.variable | RENAMED;
    if (type === shortcut && holder === ROOT) return globalRole(edge);
    const isDocument = traits.isWindow && type === property && meaningOf(edge) === Meaning.document;
    return isDocument ? roleOfType[type] | RENAMED : roleOfType[type];
  }

  function internalRole(edge: number, holder: number, traits: Traits): Role {
    switch (meaningOf(edge)) {
      case Meaning.slot:
        return traits.isList && !exportIn(targets[edge]) ? EdgeKind.element : PLUMBING;
      case Meaning.value:
        return exportIn(holder) ? EdgeKind.variable | RENAMED : EdgeKind.internal;
      case Meaning.weakMapPair:
        return traits.isTable || isTableOf(edge, holder)
          ? PLUMBING | WEAK
          : EdgeKind.field | RENAMED;
      case Meaning.global:
        return traits.isNativeContext ? globalRole(edge) : EdgeKind.internal;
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

  return {
    findRoles({ shapes, shapeOf }) {
      const isLandmark = new Uint8Array(snapshot.count);
      for (const node of landmarks().keys()) isLandmark[node] = 1;
      const traitsByShape = shapes.map(traitsOf);
      const roles = new Uint8Array(targets.length);
      for (let holder = 0, edge = 0; holder < snapshot.count; holder++) {
        const traits = traitsByShape[shapeOf[holder]];
        for (const end = first[holder + 1]; edge < end; edge++) {
          const role = roleOf(edge, holder, traits);
          roles[edge] = isLandmark[targets[edge]]
            ? (role & WEAK) | EdgeKind.globals | UNNAMED
            : role;
        }
      }
      return roles;
    },
    edgeName(edge) {
      if (edgeTypes[edge] === hidden) return blockVariable(edge, snapshot.holderOf(edge)) ?? "";
      if (edgeTypes[edge] === element) {
        return listIn(targets[edge]) ?? snapshot.nameOf(targets[edge]).replace(/[()]/g, "");
      }
      if (meaningOf(edge) === Meaning.document) return "document";
      if (meaningOf(edge) === Meaning.value) return exportIn(snapshot.holderOf(edge)) ?? "";
      return meaningOf(edge) === Meaning.weakMapPair ? "<WeakMap value>" : "globalThis";
    },
  };
}

/** What the roles of a holder's edges depend on. */
type Traits = Record<
  "isList" | "isTable" | "isNative" | "isContext" | "isNativeContext" | "isWindow",
  boolean
>;

function traitsOf({ type, class: name }: Shape): Traits {
  return {
    // The tables of Maps and Sets, and the stores of arrays, are lists of the program's values.
    isList: type === "array" ? name !== "(object properties)" : name.includes("Hash"),
    isTable: type === "array" || type === "hidden",
    isNative: type === "synthetic" || type === "native",
    isContext: name === "system / Context",
    isNativeContext: name === "system / NativeContext",
    isWindow: name.startsWith("Window"),
  };
}

function readMeaning(name: string): number {
  if (WEAK_MAP_PAIR.test(name)) return Meaning.weakMapPair;
  if (/^\d+( \/ |$)/.test(name)) return Meaning.slot;
  if (name === "value") return Meaning.value;
  if (name === DOCUMENT) return Meaning.document;
  return GLOBAL_SLOTS.includes(name) ? Meaning.global : Meaning.plain;
}
