import { EdgeKind } from "@profpipe/core";
import { type Dialect, RENAMED, type Role, UNNAMED } from "./heap.js";
import { findGlobals } from "./julia-globals.js";
import type { Snapshot } from "./snapshot.js";

/** Their fields are backing stores, so that a path reads `users[*]`, not `users.vals[*]`. */
const COLLECTION = /^(Array|Base\.(Dict|IdDict|WeakKeyDict|Set|IdSet))\{/;
const SET_FIELD = ".dict";
const SET_STORE = /^Base\.Dict\{.*, Nothing\}$/;
/** How the names begin of the objects between a module and the value of one of its globals. */
const BINDING = "Core.Binding";
const NAMED_TUPLE = /^NamedTuple\{\(([^()]*)\)/;
/** How the file names a field of a tuple, or of a named one. */
const POSITION = /^\[(\d+)\]$/;

const YES = 1;
const NO = 2;

/** The runtime's references that a path shows as if they were variables. */
const VARIABLES = new Map([
  ["root task", "(root task)"],
  ["current task", "(current task)"],
  ["local var", "(local)"],
]);

/** Names Julia's edges so that paths read like the program: `Main.APP.sessions[*]`. */
export function describeJuliaEdges(
  snapshot: Snapshot,
  isModule: (node: number) => boolean,
): Pick<Dialect, "findRoles" | "edgeName"> {
  const { header, first, targets, edgeTypes } = snapshot;
  const property = header.edgeTypes.indexOf("property");
  const element = header.edgeTypes.indexOf("element");
  const internal = header.edgeTypes.indexOf("internal");
  const propertyRoles = new Map<string, Role>();
  const endsLikeSet = new Uint8Array(snapshot.strings.count);
  let globals: Map<number, string> | undefined;

  /** The role of the fields of a class, unless they are positions. */
  function fieldRole(holderClass: string): Role {
    let role = propertyRoles.get(holderClass);
    if (role === undefined) {
      const isHidden = COLLECTION.test(holderClass) || holderClass.startsWith(BINDING);
      role = isHidden ? EdgeKind.internal : EdgeKind.field;
      if (holderClass.startsWith("Tuple{")) role = EdgeKind.element | UNNAMED;
      else if (NAMED_TUPLE.test(holderClass)) role = EdgeKind.field | RENAMED;
      propertyRoles.set(holderClass, role);
    }
    return role;
  }

  /** A Set is stored inside its holder, so the field `seen` shows as `seen.dict`. */
  function isInlineSet(edge: number): boolean {
    const id = snapshot.edgeNames[edge];
    // Each name is read once: there are millions of fields.
    endsLikeSet[id] ||= snapshot.edgeName(edge).endsWith(SET_FIELD) ? YES : NO;
    return endsLikeSet[id] === YES && SET_STORE.test(snapshot.nameOf(targets[edge]));
  }

  function roleOf(edge: number, holderClass: string): Role {
    if (isModule(targets[edge])) return EdgeKind.globals | UNNAMED;
    const type = edgeTypes[edge];
    if (type === property)
      return isInlineSet(edge) ? EdgeKind.field | RENAMED : fieldRole(holderClass);
    if (type === element) {
      return holderClass === "SimpleVector" ? EdgeKind.internal | UNNAMED : EdgeKind.element;
    }
    if (type !== internal) return EdgeKind.internal;
    const name = snapshot.edgeName(edge);
    if (VARIABLES.has(name)) return EdgeKind.variable | RENAMED;
    return name.startsWith("finlist-") ? EdgeKind.element | UNNAMED : EdgeKind.internal;
  }

  function tupleFieldName(edge: number, name: string): string {
    const position = POSITION.exec(name);
    const fields = position && NAMED_TUPLE.exec(snapshot.nameOf(snapshot.holderOf(edge)));
    return fields?.[1].split(",").at(Number(position?.[1]))?.trim().slice(1) || name;
  }

  return {
    findRoles({ shapes, shapeOf }) {
      globals = findGlobals(snapshot, isModule);
      const roles = new Uint8Array(targets.length);
      for (let holder = 0; holder < snapshot.count; holder++) {
        const holderClass = shapes[shapeOf[holder]].class;
        const isBinding = holderClass.startsWith(BINDING);
        for (let edge = first[holder]; edge < first[holder + 1]; edge++) {
          const isGlobal = isBinding && globals.has(edge);
          roles[edge] = isGlobal ? EdgeKind.variable | RENAMED : roleOf(edge, holderClass);
        }
      }
      return roles;
    },
    edgeName(edge) {
      const name = snapshot.edgeName(edge);
      if (edgeTypes[edge] === internal) return VARIABLES.get(name) ?? name;
      if (isInlineSet(edge)) return name.slice(0, -SET_FIELD.length);
      return globals?.get(edge) ?? tupleFieldName(edge, name);
    },
  };
}
