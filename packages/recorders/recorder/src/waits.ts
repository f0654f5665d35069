// V8's samples have no frame for `Atomics.wait`, so it is wrapped in a function whose name the
// decoder knows. As a method, that keeps its name in a minified bundle.
const trap = {
  profpipeWait(this: void, original: typeof Atomics.wait, self: unknown, args: unknown[]): unknown {
    return Reflect.apply(original, self, args);
  },
};

let users = 0;
let restore = (): void => {};

/** Wraps `Atomics.wait` until every caller has called the result. */
export function showWaits(): () => void {
  if (users++ === 0) {
    const { wait } = Atomics;
    const wrapped = new Proxy(wait, { apply: trap.profpipeWait });
    Reflect.set(Atomics, "wait", wrapped);
    restore = () => void (Atomics.wait === wrapped && Reflect.set(Atomics, "wait", wait));
  }
  return () => void (--users === 0 && restore());
}
