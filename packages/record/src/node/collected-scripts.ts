import { cached } from "@profpipe/core";
import {
  type CallFrame,
  COLLECTED_SCRIPT,
  type HeapProfileNode,
  isCollected,
} from "@profpipe/importer-v8";

/** Remembers one thread's scripts, to place their functions once V8 has collected them. */
export class KnownScripts {
  /** A name that several functions of a script have is known only by its file. */
  readonly #scripts = new Map<unknown, { url: string; functions: Map<string, CallFrame> }>();

  /** Learns from a slice, and mends it. Without a file, a function would pass for a built-in one. */
  restore(head: HeapProfileNode): void {
    const nodes = [head];
    for (const { callFrame, children } of nodes) {
      for (const child of children) nodes.push(child);
      const { scriptId, functionName, url } = callFrame;
      if (isCollected(callFrame)) {
        const script = this.#scripts.get(scriptId);
        const known = script?.functions.get(functionName);
        Object.assign(callFrame, known ?? { url: script?.url ?? COLLECTED_SCRIPT });
      } else if (url) {
        const { functions } = cached(this.#scripts, scriptId, () => ({
          url,
          functions: new Map(),
        }));
        const { lineNumber, columnNumber } = cached(functions, functionName, () => callFrame);
        const isSame =
          lineNumber === callFrame.lineNumber && columnNumber === callFrame.columnNumber;
        if (!isSame) functions.set(functionName, { functionName, url });
      }
    }
  }
}
