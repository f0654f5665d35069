import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { asset } from "../assets.js";
import { CALLER, type RemoteValue, type Session } from "./session.js";

const [RETRY_MS, MOST_TRIES] = [5, 6000];
const NOT_YET = "profpipe: not yet";

/** An expression for the whole stack, from its own function up. It does not run the program's formatter. */
export const CALL_SITES = `(() => {
  const own = { prepareStackTrace: (_, sites) => sites, stackTraceLimit: Infinity };
  const before = Object.getOwnPropertyDescriptors(Error);
  for (const key of Object.keys(own)) Reflect.defineProperty(Error, key, { value: own[key], configurable: true });
  try {
    return new Error().stack;
  } finally {
    for (const key of Object.keys(own)) before[key] ? Reflect.defineProperty(Error, key, before[key]) : delete Error[key];
  }
})()`;

/**
 * The inspector interrupts a thread anywhere. One that is starting, or is loading one of Node.js's
 * modules, would give us modules that are half loaded, and keep those that we load on top of them.
 * A worker has started once it has a debug log.
 */
const CAN_LOAD = `(() => {
  try {
    if (String(${CALL_SITES}).includes("node:internal/bootstrap/")) return false;
    process.getBuiltinModule?.("node:util").debuglog("profpipe").enabled;
    return true;
  } catch {
    return false;
  }
})()`;

/** The second way is for Node.js before 20.16. */
const REQUIRE = "(id) => process.getBuiltinModule?.(id) ?? process.mainModule.require(id)";

/** Runs the body of a function in a thread, with a `require` for Node.js's own modules. */
export async function inject(session: Session, body: string): Promise<RemoteValue> {
  const call = `(function ${CALLER}(require) {\n${body}\n})(${REQUIRE})`;
  for (let i = 0; i < MOST_TRIES; i++) {
    const result = await session.evaluate(`${CAN_LOAD} ? ${call} : "${NOT_YET}"`);
    if (result.value !== NOT_YET) return result;
    await sleep(RETRY_MS);
  }
  throw new Error("the thread did not finish starting");
}

/** An expression for `inject` that runs one of our bundles, and gives its exports. */
export function bundle(name: string): string {
  return `(function ${CALLER}(module) {
    ${readFileSync(asset(`generated/${name}`), "utf8")}
    return module.exports;
  })({})`;
}
