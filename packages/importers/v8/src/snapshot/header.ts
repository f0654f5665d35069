import type { Input } from "@profpipe/core";
import { isCount, isListOf, isRecord, isString } from "../json-shapes.js";
import { parseRecorded, type RecordedDump } from "./recorded.js";

/** Where each field lies in a row of one of the flat arrays, and how long a row is. */
export type Layout<Field extends string> = Readonly<Record<Field | "width", number>>;

export interface TraceLayouts {
  readonly func: Layout<"name" | "script_name" | "line" | "column">;
  readonly node: Layout<"id" | "function_info_index" | "children">;
}

/** What a snapshot says about itself. Fields and types differ from one version to the next. */
export interface Header {
  readonly nodeCount: number;
  readonly edgeCount: number;
  readonly nodeTypes: readonly string[];
  readonly edgeTypes: readonly string[];
  /** The last two are -1 in a snapshot without them. */
  readonly node: Layout<
    "type" | "name" | "id" | "self_size" | "edge_count" | "detachedness" | "trace_node_id"
  >;
  readonly edge: Layout<"type" | "name_or_index" | "to_node">;
  readonly location: Layout<"object_index" | "line" | "column"> | undefined;
  /** There is none unless allocations were traced. */
  readonly traces: TraceLayouts | undefined;
  /** Memory outside V8 that the embedder reports, and that belongs to no node. */
  readonly extraNativeBytes: number | undefined;
  readonly isJulia: boolean;
  readonly recorded: RecordedDump;
}

/** Types are kept in a byte. Julia has thousands, but writes them modulo this as well. */
export const TYPE_CODES = 256;

const OPTIONAL = ["detachedness", "trace_node_id", "column"];

/** Checks the value of the `snapshot` key. */
export function parseHeader(value: unknown, input: Input): Header {
  if (!isRecord(value) || !isRecord(value.meta)) input.fail('"snapshot" has no "meta" object');
  const { meta } = value;

  const count = (key: string): number => {
    const declared = value[key];
    if (!isCount(declared)) input.fail(`"${key}" is not a count`);
    input.checkLimit("declaredCount", declared);
    return declared;
  };

  function layout<Field extends string>(key: string, wanted: Field[]): Layout<Field> {
    const fields = meta[key];
    if (!isListOf(fields, isString)) input.fail(`"${key}" is not a list of names`);
    const missing = wanted.find((field) => !OPTIONAL.includes(field) && !fields.includes(field));
    if (missing) input.fail(`"${key}" lacks "${missing}"`);
    const offsets = wanted.map((field) => [field, fields.indexOf(field)]);
    return { ...Object.fromEntries(offsets), width: fields.length } as Layout<Field>;
  }

  function typeNames(key: string, field: number): string[] {
    const types = meta[key];
    const names: unknown = Array.isArray(types) ? types[field] : undefined;
    return isListOf(names, isString) ? names : input.fail(`"${key}" does not name the types`);
  }

  const node = layout("node_fields", [
    "type",
    "name",
    "id",
    "self_size",
    "edge_count",
    "detachedness",
    "trace_node_id",
  ]);
  const edge = layout("edge_fields", ["type", "name_or_index", "to_node"]);
  const nodeTypes = typeNames("node_types", node.type);
  const edgeTypes = typeNames("edge_types", edge.type);
  const isJulia = nodeTypes.some((type) => /^jl_[a-z]+_t$/.test(type));
  if (edgeTypes.length > TYPE_CODES || (nodeTypes.length > TYPE_CODES && !isJulia)) {
    input.fail(`"meta" lists more than ${TYPE_CODES} types`);
  }
  const hasLocations = Array.isArray(meta.location_fields) && meta.location_fields.length > 0;
  return {
    nodeCount: count("node_count"),
    edgeCount: count("edge_count"),
    nodeTypes,
    edgeTypes,
    node,
    edge,
    location: hasLocations
      ? layout("location_fields", ["object_index", "line", "column"])
      : undefined,
    traces:
      node.trace_node_id >= 0 && Number(value.trace_function_count) > 0
        ? {
            func: layout("trace_function_info_fields", ["name", "script_name", "line", "column"]),
            node: layout("trace_node_fields", ["id", "function_info_index", "children"]),
          }
        : undefined,
    extraNativeBytes: isCount(value.extra_native_bytes) ? value.extra_native_bytes : undefined,
    isJulia,
    recorded: parseRecorded(value.profpipe, input),
  };
}
