import type { Runtime } from "@profpipe/core";

const LIBRARY = /^(node|bun|ext|chrome-extension|extensions):|^internal\/.*\.js$|(^|\/)\.yarn\//;

/** Names are left to the general rules, since V8 runs what many languages compile to. */
export const runtime: Runtime = { isLibrary: (path) => LIBRARY.test(path) };
