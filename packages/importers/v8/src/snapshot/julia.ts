import { TYPE_CODES } from "./header.js";
import type { Dialect } from "./heap.js";
import { describeJuliaEdges } from "./julia-edges.js";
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

/** Types, bindings and compiled code, which grow as a program warms up. */
const MACHINERY =
  /^(synthetic|DataType|Union(All)?|TypeVar|Method|SimpleVector|GlobalRef|Core\.(Method\w+|Code\w+|Type\w+|Binding\w*|DebugInfo))$/;

/** Julia's variant. A node's type is stored modulo 256, so its class has to come from its name. */
export function describeJulia(snapshot: Snapshot): Dialect {
  const { header, types } = snapshot;
  const codes = new Map(header.nodeTypes.map((type, index) => [type, index % TYPE_CODES]));
  const kinds = new Map([...SELF_NAMED].map(([type, kind]) => [codes.get(type), kind]));

  /** The kind of a node that is not named after its type. */
  function kindOf(node: number): string | undefined {
    const kind = kinds.get(types[node]);
    return kind && codes.get(snapshot.nameOf(node)) !== types[node] ? kind : undefined;
  }

  const holdsText = (kind: string | undefined): boolean => kind === "String" || kind === "Symbol";
  const moduleCode = codes.get("jl_module_t");
  const isModule = (node: number): boolean =>
    types[node] === moduleCode && kindOf(node) === "Module";

  return {
    classify(node) {
      const type = kindOf(node) ?? (snapshot.nameOf(node) || "object");
      return { type, class: type, internal: MACHINERY.test(type) };
    },
    classifiesByName: () => true,
    declaresFields: true,
    name(node) {
      if (holdsText(kinds.get(types[node])) || kindOf(node) === undefined) return undefined;
      return snapshot.nameOf(node) || undefined;
    },
    text: (node) => (holdsText(kindOf(node)) ? snapshot.nameOf(node) : undefined),
    ...describeJuliaEdges(snapshot, isModule),
  };
}
