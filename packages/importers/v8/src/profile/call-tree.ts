import { type Frame, type Output, scriptPath, type Stack } from "@profpipe/core";
import { loadedBy, V8_WAIT } from "@profpipe/core/internal";
import { type Fail, isRecord } from "../json-shapes.js";

/** A function, as the inspector protocol describes it. Lines and columns start at 0. */
export interface CallFrame {
  readonly functionName: string;
  readonly scriptId?: string | number;
  readonly url?: string;
  readonly lineNumber?: number;
  readonly columnNumber?: number;
}

/** Interns frames, stacks and labels. An importer's `out` does. */
export type Interner = Pick<Output, "frame" | "push" | "labels">;

export function parseCallFrame(value: unknown, fail: Fail): CallFrame {
  if (!isRecord(value)) return fail('a node has no "callFrame"');
  const { functionName, scriptId, url = "", lineNumber = -1, columnNumber = -1 } = value;
  if (typeof functionName !== "string") return fail('a call frame has no "functionName"');
  if (typeof url !== "string") return fail('the "url" of a call frame is not a string');
  if (!Number.isSafeInteger(lineNumber) || !Number.isSafeInteger(columnNumber)) {
    return fail("the line or column of a call frame is not a whole number");
  }
  return {
    functionName,
    scriptId: Number(scriptId) || 0,
    url,
    lineNumber: lineNumber as number,
    columnNumber: columnNumber as number,
  };
}

/** V8 shows no frame for a wait, so profpipe's recorders wrap it in a function of this name. */
const WAIT_WRAPPER = "profpipeWait";

/** `parent` with a call added. The root of V8's trees stands for no function, and adds nothing. */
export function pushCall(table: Interner, parent: Stack, call: CallFrame): Stack {
  if (parent === null && call.functionName === "(root)" && !call.url) return null;
  if (call.functionName === WAIT_WRAPPER) return pushCall(table, parent, { functionName: V8_WAIT });
  return table.push(parent, frameOf(table, call, fileOf(call.url ?? "", parent)));
}

const NODE_DEPENDENCIES = "node:internal/deps/";

/** V8 names a WebAssembly module by its hash, so only the caller shows that one is Node.js's own. */
function fileOf(url: string, parent: Stack): string {
  if (!url.startsWith("wasm://")) return scriptPath(url);
  // V8's wrapper around the call has no file.
  const caller = parent?.frame.func.file || parent?.parent?.frame.func.file;
  return caller?.startsWith(NODE_DEPENDENCIES) ? url.replace("wasm://", NODE_DEPENDENCIES) : url;
}

function frameOf(table: Interner, call: CallFrame, file: string): Frame {
  const { functionName: name, lineNumber = -1, columnNumber = -1 } = call;
  const func = { name, file, line: lineNumber + 1, column: columnNumber + 1 };
  return table.frame(loadedBy(func) === undefined ? { func } : { func, internal: true });
}
