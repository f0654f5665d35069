// Where objects were allocated, which V8 notes under `--track-heap-objects` and for DevTools' timeline.
import {
  type Column,
  type HeapSites,
  type Output,
  scriptPath,
  type Site,
  type Stack,
} from "@profpipe/core";
import { cached, redactFile } from "@profpipe/core/internal";
import { type Fail, isCount } from "../json-shapes.js";
import { type CallFrame, pushCall } from "../profile/call-tree.js";
import type { TraceLayouts } from "./header.js";
import { originalLine } from "./recorded.js";
import type { Snapshot } from "./snapshot.js";

/** The members `trace_function_infos` and `trace_tree`. */
export interface Traces {
  readonly functions: Column<Float64Array>;
  readonly tree: unknown;
}

interface Call {
  readonly caller: Call | undefined;
  readonly func: number;
  /** Made when an object is asked about. */
  stack?: Stack;
  sites?: readonly Site[];
}

const UNKNOWN: readonly Site[] = [];

export function sitesOf(
  snapshot: Snapshot,
  { functions, tree }: Traces,
  out: Output,
  fail: Fail,
): HeapSites | undefined {
  const { header, traces: ids, strings } = snapshot;
  if (!header.traces || !ids) return undefined;
  const { func: field } = header.traces;
  const calls = callsIn(tree, header.traces, functions.length / field.width, fail);
  const frames = new Map<number, CallFrame>();

  function frameOf(func: number): CallFrame {
    const at = (offset: number): number =>
      offset < 0 ? 0 : functions.data[func * field.width + offset];
    const url = strings.get(at(field.script_name));
    const ran = { line: at(field.line), column: Math.max(0, at(field.column) | 0) };
    const lines = header.recorded.lines.get(redactFile(scriptPath(url)));
    const { line, column } = lines ? { line: originalLine(lines, ran), column: 0 } : ran;
    const functionName = strings.get(at(field.name));
    return { functionName, url, lineNumber: line - 1, columnNumber: column - 1 };
  }

  function stackOf(innermost: Call): Stack {
    const unmade: Call[] = [];
    let call: Call | undefined = innermost;
    for (; call && call.stack === undefined; call = call.caller) unmade.push(call);
    return unmade.reduceRight(
      (caller, each) => (each.stack = pushCall(out, caller, cached(frames, each.func, frameOf))),
      call?.stack ?? null,
    );
  }

  let owners: Map<number, number> | undefined;
  const native = header.nodeTypes.indexOf("native");
  const traceOf = (node: number): number =>
    snapshot.types[node] === native
      ? ((owners ??= tracesOfOwners(snapshot, ids, native)).get(node) ?? 0)
      : ids[node];

  return {
    basis: "traced",
    of(node) {
      const call = calls.get(traceOf(node));
      return call?.caller ? (call.sites ??= [{ stack: stackOf(call), weight: 1 }]) : UNKNOWN;
    },
  };
}

/** V8 does not trace memory outside its heap, such as a Buffer's bytes, but it does the object that owns it. */
function tracesOfOwners(
  { count, first, targets, types }: Snapshot,
  ids: ArrayLike<number>,
  native: number,
): Map<number, number> {
  const traces = new Map<number, number>();
  for (let node = 0; node < count; node++) {
    if (ids[node] === 0) continue;
    for (let edge = first[node]; edge < first[node + 1]; edge++) {
      if (types[targets[edge]] === native && !traces.has(targets[edge]))
        traces.set(targets[edge], ids[node]);
    }
  }
  return traces;
}

/** By id. The tree is a list of rows, each of which ends in such a list. */
function callsIn(
  tree: unknown,
  { node: field }: TraceLayouts,
  functions: number,
  fail: Fail,
): Map<number, Call> {
  const calls = new Map<number, Call>();
  const pending: [rows: unknown, caller?: Call][] = [[tree]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [rows, caller] = next;
    if (!Array.isArray(rows)) return fail('"trace_tree" is damaged');
    for (let at = 0; at < rows.length; at += field.width) {
      const id: unknown = rows[at + field.id];
      const func: unknown = rows[at + field.function_info_index];
      if (!isCount(id) || !isCount(func) || func + 1 > functions)
        return fail('"trace_tree" is damaged');
      const call = { caller, func };
      calls.set(id, call);
      pending.push([rows[at + field.children], call]);
    }
  }
  return calls;
}
