import { type Frame, type Output, scriptPath, type Stack } from "@profpipe/core";
import { type Fail, isRecord } from "../json-shapes.js";

/** A function, as the inspector protocol describes it. Lines and columns start at 0. */
export interface CallFrame {
  readonly functionName: string;
  readonly url?: string;
  readonly lineNumber?: number;
  readonly columnNumber?: number;
}

/** Interns frames, stacks and labels. An importer's `out` does. */
export type Interner = Pick<Output, "frame" | "push" | "labels">;

export function parseCallFrame(value: unknown, fail: Fail): CallFrame {
  if (!isRecord(value)) return fail('a node has no "callFrame"');
  const { functionName, url = "", lineNumber = -1, columnNumber = -1 } = value;
  if (typeof functionName !== "string") return fail('a call frame has no "functionName"');
  if (typeof url !== "string") return fail('the "url" of a call frame is not a string');
  if (!Number.isSafeInteger(lineNumber) || !Number.isSafeInteger(columnNumber)) {
    return fail("the line or column of a call frame is not a whole number");
  }
  return {
    functionName,
    url,
    lineNumber: lineNumber as number,
    columnNumber: columnNumber as number,
  };
}

/** `parent` with a call added. The root of V8's trees stands for no function, and adds nothing. */
export function pushCall(table: Interner, parent: Stack, call: CallFrame): Stack {
  if (parent === null && call.functionName === "(root)" && !call.url) return null;
  return table.push(parent, frameOf(table, call));
}

function frameOf(table: Interner, call: CallFrame): Frame {
  const { functionName: name, url = "", lineNumber = -1, columnNumber = -1 } = call;
  const file = scriptPath(url);
  return table.frame({ func: { name, file, line: lineNumber + 1, column: columnNumber + 1 } });
}
