import Module from "node:module";

/**
 * V8 looks up where functions are only when allocation sampling stops, and in Node.js 20 a script
 * that exports nothing may have been collected by then. An error holds the functions on its stack,
 * so one is kept from each module's first `require`. A getter does that without a frame of ours in
 * the profile.
 */
export function keepScriptsAlive(): void {
  const kept = new Map<string, Error>();
  let original: unknown = Reflect.get(Module.prototype, "require");
  const visible = { configurable: true, enumerable: true };
  Object.defineProperty(Module.prototype, "require", {
    ...visible,
    get(this: Module) {
      if (!kept.has(this.id)) kept.set(this.id, new Error());
      return original;
    },
    set(this: Module, value: unknown) {
      if (this === Module.prototype) original = value;
      else Object.defineProperty(this, "require", { ...visible, value, writable: true });
    },
  });
}
