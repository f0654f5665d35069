import { EdgeKind } from "@profpipe/core";
import { TYPE_CODES } from "./header.js";
import { type Dialect, RENAMED, type Role } from "./heap.js";
import type { Snapshot } from "./snapshot.js";

/**
 * Most of Julia's nodes are named after their type. These kinds are not: their names are their own,
 * or their contents. Where two share a code, the later one wins, so that contents stay private.
 */
const SELF_NAMED = new Map([
  ["synthetic", "synthetic"],
  ["jl_datatype_t", "DataType"],
  ["jl_module_t", "Module"],
  ["jl_sym_t", "Symbol"],
  ["String", "String"],
]);

/** Types and compiled code, which grow as a program warms up. */
const MACHINERY =
  /^(synthetic|DataType|Union(All)?|TypeVar|Method|Core\.(Method\w+|Code\w+|Type\w+|DebugInfo))$/;

/** The objects between a module and the value of one of its globals. */
const BINDING = "Core.Binding";
const PARTITION = "Core.BindingPartition";

/** Julia's variant. A node's type is stored modulo 256, so its class has to come from its name. */
export function describeJulia(snapshot: Snapshot): Dialect {
  const { header, first, targets, types } = snapshot;
  const codes = new Map(header.nodeTypes.map((type, index) => [type, index % TYPE_CODES]));
  const kinds = new Map([...SELF_NAMED].map(([type, kind]) => [codes.get(type), kind]));

  /** The kind of a node that is not named after its type. */
  function kindOf(node: number): string | undefined {
    const kind = kinds.get(types[node]);
    return kind && codes.get(snapshot.nameOf(node)) !== types[node] ? kind : undefined;
  }

  /** The symbol that names a global, given its binding. */
  function symbolOf(binding: number): number | undefined {
    if (snapshot.nameOf(binding) !== BINDING) return undefined;
    const reference = snapshot.follow(binding, "property", "globalref");
    const symbol = snapshot.follow(reference, "property", "name");
    return symbol !== undefined && kindOf(symbol) === "Symbol" ? symbol : undefined;
  }

  function roleOf(edge: number, holderClass: string): Role {
    if (holderClass === BINDING || holderClass === PARTITION) return EdgeKind.internal;
    switch (header.edgeTypes[snapshot.edgeTypes[edge]]) {
      case "property":
        return snapshot.edgeName(edge) === "ref.mem" ? EdgeKind.internal : EdgeKind.field;
      case "element": {
        const isGlobal = holderClass === "SimpleVector" && symbolOf(targets[edge]) !== undefined;
        return isGlobal ? EdgeKind.field | RENAMED : EdgeKind.element;
      }
      default: {
        const isModule = holderClass === "synthetic" && kindOf(targets[edge]) === "Module";
        return isModule ? EdgeKind.variable | RENAMED : EdgeKind.internal;
      }
    }
  }

  const holdsText = (kind: string | undefined): boolean => kind === "String" || kind === "Symbol";

  return {
    classify(node) {
      const type = kindOf(node) ?? (snapshot.nameOf(node) || "object");
      return { type, class: type, internal: MACHINERY.test(type) };
    },
    name(node) {
      if (holdsText(kinds.get(types[node])) || kindOf(node) === undefined) return undefined;
      return snapshot.nameOf(node) || undefined;
    },
    text: (node) => (holdsText(kindOf(node)) ? snapshot.nameOf(node) : undefined),
    assignRoles(holder, holderClass, roles) {
      for (let edge = first[holder]; edge < first[holder + 1]; edge++) {
        roles[edge] = roleOf(edge, holderClass);
      }
    },
    edgeName: (edge) => snapshot.nameOf(symbolOf(targets[edge]) ?? targets[edge]),
  };
}
