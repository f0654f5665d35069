// The call tree of a profile, whose nodes arrive in pieces and may have been lost with their chunk.
import {
  checkMemory,
  type FrameInit,
  type Input,
  type Output,
  scriptPath,
  type Stack,
} from "@profpipe/core";
import { fieldsOf, listOf } from "./shapes.js";

export interface CallNode {
  /** Undefined until the node itself is read. */
  func?: FrameInit["func"];
  parent?: number;
}

export type CallNodes = Map<number, CallNode>;

export function isId(value: unknown): value is number {
  return typeof value === "number" && value >= 0 && (value | 0) === value;
}

/** A node names its parent or its children. */
export function addNode(nodes: CallNodes, value: unknown, input: Input): void {
  const { id, parent, children, callFrame } = fieldsOf(value);
  if (!isId(id)) input.fail('a node of a profile has no "id"');
  const { functionName, url, lineNumber, columnNumber } = fieldsOf(callFrame);
  const fromOne = (place: unknown): number => (isId(place) ? place + 1 : 0);
  const func = {
    name: typeof functionName === "string" ? functionName : "",
    file: typeof url === "string" ? scriptPath(url) : "",
    line: fromOne(lineNumber),
    column: fromOne(columnNumber),
  };
  checkMemory();
  nodes.set(id, { func, parent: isId(parent) ? parent : nodes.get(id)?.parent });
  for (const child of listOf(children).filter(isId)) {
    nodes.set(child, { ...nodes.get(child), parent: id });
  }
}

export interface Place {
  readonly stack: Stack;
  /** True when the node or one of its callers is not in the trace. */
  readonly isLost: boolean;
}

export function createPlacer(nodes: CallNodes, input: Input, out: Output): (id: number) => Place {
  const places = new Map<number | undefined, Place>([[undefined, { stack: null, isLost: false }]]);
  return (id) => {
    const path: number[] = [];
    let above: number | undefined = id;
    for (; above !== undefined && !places.has(above); above = nodes.get(above)?.parent) {
      if (path.push(above) > nodes.size + 1) input.fail(`the callers of node ${id} form a cycle`);
    }
    let { stack, isLost } = places.get(above) as Place;
    for (const each of path.reverse()) {
      const { func } = nodes.get(each) ?? {};
      isLost ||= !func;
      const isRoot = stack === null && func?.name === "(root)" && !func.file;
      if (!isRoot) stack = out.push(stack, out.frame({ func: func ?? { name: "(unknown)" } }));
      places.set(each, { stack, isLost });
    }
    return { stack, isLost };
  };
}
