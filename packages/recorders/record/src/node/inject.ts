import { readFileSync } from "node:fs";
import { asset } from "../assets.js";
import { CALLER } from "./session.js";

/**
 * An expression that runs one of our bundles in a thread, and gives the value of `use`, which has the
 * bundle's `exports`. The second way to a module is for Node.js before 20.16.
 */
export function injected(bundle: string, use: string): string {
  return `(function ${CALLER}(module, require) {
    ${readFileSync(asset(`generated/${bundle}`), "utf8")}
    return ((exports) => ${use})(module.exports);
  })({}, (id) => process.getBuiltinModule?.(id) ?? process.mainModule.require(id))`;
}
