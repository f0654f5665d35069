import type { Importer } from "@profpipe/core";
import type { WorkerOptions } from "./options.js";
import type { ReadAhead } from "./read-ahead.js";

/**
 * Reads the next heap dumps of a query in workers. The result makes an importer use them, where that is
 * `cacheable` and the report needs no strings. A file that a worker fails on is read again in its turn.
 *
 * @example
 * ```ts
 * const script = new URL("read-worker.js", import.meta.url);
 * const preset = createPreset([], { wrapImporter: heapWorkers({ script }) });
 * ```
 */
export function heapWorkers(settings: WorkerOptions): <I extends Importer>(importer: I) => I {
  const byQuery = new WeakMap<object, ReadAhead>();
  return (importer) => {
    const read: Importer["read"] = async (input, out, options) => {
      const { strings, inputs = [] } = options.needs;
      if (strings !== false || inputs.length < 2) return importer.read(input, out, options);
      const { ReadAhead } = await import("./read-ahead.js");
      if (!byQuery.has(inputs)) byQuery.set(inputs, new ReadAhead(inputs, settings));
      return (byQuery.get(inputs) as ReadAhead).read(importer, input, out, options);
    };
    return importer.cacheable ? { ...importer, read } : importer;
  };
}
