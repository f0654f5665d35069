import type { Importer, ImporterOptions, Input } from "@profpipe/core";
import { optionValuesOf } from "@profpipe/core/internal";

/** Options of {@link heapCache}. */
export interface CacheOptions {
  readonly folder: string;
  /** Smaller files are always read anew. By default, 4 MiB. */
  readonly leastBytes?: number;
  /** What the cache may hold. By default, 4 GiB. */
  readonly mostBytes?: number;
}

/**
 * Keeps large heap dumps and their analysis in a folder, for later runs and other processes. The result
 * makes an importer use it, where that is `cacheable` and the report needs no strings.
 *
 * @example
 * ```ts
 * const preset = createPreset([], { wrapImporter: heapCache({ folder: ".cache/heaps" }) });
 * ```
 */
export function heapCache(settings: CacheOptions): <I extends Importer>(importer: I) => I {
  const { folder, leastBytes = 4 * 2 ** 20, mostBytes = 4 * 2 ** 30 } = settings;
  return (importer) => {
    const read: Importer["read"] = async (input, out, options) => {
      const isWorth = options.needs.strings === false && (input.file?.size ?? -1) >= leastBytes;
      const facts = isWorth && (await factsOf(importer, input, options));
      if (!facts) return importer.read(input, out, options);
      // A small file needs none of this code.
      const { Entry } = await import("./entry.js");
      return new Entry(importer, facts, folder, mostBytes).read(input, out, options);
    };
    return importer.cacheable ? { ...importer, read } : importer;
  };
}

/** All that the heap depends on, but for the code. Of a pipe, that cannot be known beforehand. */
async function factsOf(
  importer: Importer,
  input: Input,
  options: ImporterOptions,
): Promise<unknown[] | undefined> {
  const facts: unknown[] = [importer.name, input.limits, optionValuesOf(importer, options)];
  const inputs = [input];
  for (const [option, { type }] of Object.entries(importer.options ?? {})) {
    if (type === "file") inputs.push(...[(await options.file(option)) ?? []].flat());
  }
  for (const { file } of inputs) {
    if (!file) return undefined;
    facts.push(file.stamp, await file.checksum());
  }
  return facts;
}
