import { framesOf, type Runtime, type StackNode } from "@profpipe/core";

const LIBRARY = /^(node|bun|ext|chrome-extension|extensions):|^internal\/.*\.js$|(^|\/)\.yarn\//;
const TICKS = /^(processTicksAndRejections|runMicrotasks)$/;

/** Names are left to the general rules, since V8 runs what many languages compile to. */
export const runtime: Runtime = {
  isLibrary: (path) => LIBRARY.test(path),
  isResumed,
  aboutWaits:
    "To see what a Node.js program waits for, and on which line, record it with `profpipe record --waits`.",
};

/** A microtask has no caller, or only Node.js's loop of ticks. */
function isResumed(stack: StackNode): boolean {
  const first = framesOf(stack).find(({ func }) => !TICKS.test(func.name));
  return !!first?.func.file && !first.func.file.startsWith("node:");
}
