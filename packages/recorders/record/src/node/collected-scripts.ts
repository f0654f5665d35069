import { cached } from "@profpipe/core/internal";
import {
  type CallFrame,
  COLLECTED_SCRIPT,
  type HeapProfileNode,
  isCollected,
} from "@profpipe/importer-v8";

interface Script {
  readonly url: string;
  /** By name. One that several functions have is known only by its file. */
  readonly functions: Map<string, CallFrame>;
}

/** Its callee is the body of one of Node.js's own modules. */
const LOADS_BUILT_IN = "compileForInternalLoader";

/** Remembers one thread's scripts, to place their functions once V8 has collected them. */
export class KnownScripts {
  readonly #scripts = new Map<unknown, Script>();

  /** Learns from a slice, and mends it. Without a file, a function would pass for a built-in one. */
  restore(head: HeapProfileNode): void {
    const nodes = [head];
    for (const { callFrame, children } of nodes) {
      const { scriptId, functionName, url } = callFrame;
      for (const child of children) {
        nodes.push(child);
        if (functionName !== LOADS_BUILT_IN || !isCollected(child.callFrame)) continue;
        this.#script(child.callFrame.scriptId, `node:${COLLECTED_SCRIPT}`);
      }
      if (isCollected(callFrame)) {
        const script = this.#scripts.get(scriptId);
        const known = script?.functions.get(functionName);
        Object.assign(callFrame, known ?? { url: script?.url ?? COLLECTED_SCRIPT });
      } else if (url) {
        const { functions } = this.#script(scriptId, url);
        const { lineNumber, columnNumber } = cached(functions, functionName, () => callFrame);
        const isSame =
          lineNumber === callFrame.lineNumber && columnNumber === callFrame.columnNumber;
        if (!isSame) functions.set(functionName, { functionName, url });
      }
    }
  }

  #script(id: unknown, url: string): Script {
    return cached(this.#scripts, id, () => ({ url, functions: new Map() }));
  }
}
