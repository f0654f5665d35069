import type { Importer } from "@profpipe/core";

/** The methods whose results an importer goes on to read from or write to. */
const HANDLES = new Set<PropertyKey>(["begin", "json", "binary", "chunks", Symbol.asyncIterator]);

export interface Watched {
  /** Stands in for the importer, for one read. */
  readonly importer: Importer;
  /** Resolves when `read()` has returned or thrown. */
  readonly settled: Promise<void>;
  /** The first call on `input` or `out` that ran on after `read()` had ended. */
  readonly straggler: () => string | undefined;
}

export function watch(importer: Importer): Watched {
  const pending = new Set<{ method: string }>();
  let straggler: string | undefined;
  let isOver = false;
  let settle = (): void => {};
  const settled = new Promise<void>((resolve) => (settle = resolve));

  function observe(key: string | symbol, result: unknown): unknown {
    const call = { method: `${String(key)}()` };
    if (isOver) straggler ??= `${call.method} was called after read() had ended`;
    if (result instanceof Promise) {
      const done = (): boolean => pending.delete(call);
      pending.add(call);
      result.then(done, done);
    }
    return HANDLES.has(key) ? spy(result as object) : result;
  }

  function spy<T extends object>(target: T): T {
    return new Proxy(target, {
      get(_, key) {
        const value: unknown = Reflect.get(target, key);
        if (typeof value !== "function") return value;
        return (...args: unknown[]) => observe(key, Reflect.apply(value, target, args));
      },
    });
  }

  const read: Importer["read"] = async (input, out, options) => {
    try {
      await importer.read(spy(input), spy(out), options);
    } finally {
      const [call] = pending;
      if (call) straggler ??= `${call.method} was still running when read() ended`;
      isOver = true;
      settle();
    }
  };
  const { apiVersion, name, options } = importer;
  const detect: Importer["detect"] = (head) => importer.detect(head);
  const standIn = { apiVersion, name, options, detect, read };
  return { importer: standIn, settled, straggler: () => straggler };
}
