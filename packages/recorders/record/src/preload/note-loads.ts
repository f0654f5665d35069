import Module from "node:module";
import { clockMs, type Load, LOADS } from "./protocol.js";

const MOST_LOADS = 100_000;

/**
 * Notes when the thread turns to each CommonJS module, since the loader's frames do not say which it
 * is at. Accessors do that without a frame of ours in the program's stacks.
 */
export function noteLoads(): void {
  const loads: Load[] = [];
  Object.defineProperty(globalThis, Symbol.for(LOADS), { value: loads });
  function watch(key: "id" | "load"): void {
    let shared: unknown = Reflect.get(Module.prototype, key);
    const visible = { configurable: true, enumerable: true };
    const note = (id: unknown): unknown =>
      typeof id === "string" && loads.length < MOST_LOADS && loads.push([clockMs(), id]);
    Object.defineProperty(Module.prototype, key, {
      configurable: true,
      enumerable: key === "load",
      get(this: Module) {
        if (key === "load") note(this.id);
        return shared;
      },
      set(this: Module, value: unknown) {
        if (this === Module.prototype) return void (shared = value);
        if (key === "id") note(value);
        Object.defineProperty(this, key, { ...visible, value, writable: true });
      },
    });
  }
  // A module that an ES module imports is made, and searched for its exports, long before it is loaded.
  watch("id");
  watch("load");
}
