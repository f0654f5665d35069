// A report keeps its origins, so what these closures can reach must have no stacks.
import type { Func, Runtime } from "@profpipe/core";
import type { MappedRuntime, MapUse } from "@profpipe/core/internal";
import { isTopLevel } from "./script.js";
import type { SourceMap } from "./source-map.js";

/** It grows as the events go by. */
interface Found {
  readonly mappings: ReadonlyMap<string, SourceMap | undefined>;
  readonly libraries: ReadonlySet<string>;
  readonly mapUse: MapUse;
}

export function mappedRuntime(runtime: Runtime, found: Found): MappedRuntime {
  const { mappings, libraries, mapUse } = found;
  const { isLibrary } = runtime;
  return {
    ...runtime,
    mapUse,
    isLibrary:
      isLibrary &&
      ((path, frame) =>
        libraries.has(path) ||
        isBundlers(frame.func, mappings.get(frame.func.file)) ||
        isLibrary(path, frame)),
    sourceOf: (file) =>
      [...mappings.values()]
        .map((each) => each?.embeddedSource(file))
        .find((text) => text !== undefined) ?? runtime.sourceOf?.(file),
  };
}

/** A bundler's own functions lie where its map has nothing. The top level may be anyone's. */
export function isBundlers(func: Func, mapping: SourceMap | undefined): boolean {
  return (
    mapping?.files.includes(func.file) === false &&
    !isTopLevel(func) &&
    !mapping.at(func.line, func.column)
  );
}
