// V8's samples do not show `Atomics.wait`. Without the preload to wrap it, we learn the lines that
// call it from the moments at which we find the thread in it.
import { scriptPath, type Stack } from "@profpipe/core";
import { CALL_SITES } from "./inject.js";
import { EVALUATED, type Session } from "./session.js";

const CALLER_OF_WAIT = `(([callee, caller]) => {
  const isWait = callee?.getFunctionName() === "wait" && !callee.getFileName();
  return isWait ? caller.getLineNumber() + ":" + caller.getFileName() : "";
})(${CALL_SITES}.slice(2))
//# sourceURL=${EVALUATED}`;

export class WaitSites {
  readonly #sites = new Set<string>();

  async look(session: Session): Promise<void> {
    const { value } = await session.evaluate(CALLER_OF_WAIT).catch(() => ({ value: "" }));
    if (typeof value === "string" && value) this.#sites.add(value.replace(/(?<=:).*/, scriptPath));
  }

  has(stack: Stack): boolean {
    return (
      this.#sites.size > 0 && this.#sites.has(`${stack?.frame.line}:${stack?.frame.func.file}`)
    );
  }
}
