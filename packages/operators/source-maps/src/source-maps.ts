import {
  type Frame,
  type Func,
  type Heap,
  type HeapSites,
  type Origin,
  type ProfileEvent,
  rewriteFrames,
  type Runtime,
  runtimeOf,
  type Site,
  type SourceRoot,
  sourceRoot,
  type Stack,
  type StackTable,
  type Warning,
  withFields,
} from "@profpipe/core";
import { cached, type MapUse, redactUrls, withRuntime, withSites } from "@profpipe/core/internal";
import { defer, map, type MonoTypeOperatorFunction, tap } from "rxjs";
import { createMapFinder } from "./find-map.js";
import type { FoundMap } from "./found-map.js";
import { Gaps } from "./gaps.js";
import { isBundlers, mappedRuntime } from "./mapped-runtime.js";
import { originalFrame, originalFunction } from "./original.js";
import { byScript, createScriptIndex, originals } from "./scripts-of.js";
import { isTopLevel } from "./script.js";
import { SourceMap } from "./source-map.js";

export interface SourceMapOptions {
  /** Where to look for scripts and maps that have moved. By default, the current folder. */
  readonly sourceRoot?: string | SourceRoot;
  /** The text that ran, for a script that was compiled in memory and so differs from its file. */
  readonly scriptOf?: (file: string) => string | undefined;
  /**
   * Gets the code `source-map` for each script whose map is missing, broken or stale, `unmapped`
   * for a map with gaps, or else `no-match` on completion if nothing was mapped.
   */
  readonly onWarning?: (warning: Warning) => void;
}

/** Gives the map of a script that has these functions, or what is wrong with it. */
type OpenMap = (
  file: string,
  funcs: readonly Func[],
  runtime: Runtime,
) => SourceMap | string | undefined;

/**
 * Gives the functions of bundled or compiled JavaScript their original names, files and lines, in
 * stacks and in the closures of a heap. A frame without a usable map stays as it was, and no weight
 * changes. Nothing is fetched.
 *
 * @example Turns `Wce dist/server.js:25` into `findDuplicates src/orders.ts:14`.
 * ```ts
 * samples.pipe(sourceMaps(), own(), flat());
 * ```
 */
export function sourceMaps<E extends ProfileEvent>(
  options: SourceMapOptions = {},
): MonoTypeOperatorFunction<E> {
  const { onWarning = () => {} } = options;
  return (source) =>
    defer(() => {
      const open = createMapOpener(sourceRoot(options.sourceRoot), options.scriptOf);
      const mappers = new WeakMap<Origin, (event: E) => E>();
      let latest: { reasons: unknown[]; mapper: Mapper<E> } | undefined;
      let origin: Origin | undefined;
      let mapEvent: (event: E) => E;
      const gaps = new Gaps();
      let hasActed = false;
      const onMapped = (): void => void (hasActed = true);
      const warn = (warning: Warning): void => (onMapped(), onWarning(warning));

      /** A store's captures have their stacks in common, which are then mapped once. */
      function mapperFor({ origin, stack }: E): Mapper<E> {
        const { isMapped, sourceMapOf } = runtimeOf(origin);
        const reasons = [stack?.frame.table ?? origin, isMapped, sourceMapOf];
        if (!latest?.reasons.every((each, i) => each === reasons[i]))
          latest = { reasons, mapper: createMapper<E>(origin, open, warn, onMapped, gaps) };
        return (latest as { mapper: Mapper<E> }).mapper;
      }
      function next(event: E): E {
        if (event.origin !== origin) {
          origin = event.origin;
          mapEvent = cached(mappers, origin, (given) => mapperFor(event)(given));
        }
        return mapEvent(event);
      }
      function complete(): void {
        gaps.warnings().forEach(warn);
        if (hasActed || !origin) return;
        const message =
          "no frame has a source map. If the scripts have moved, give the source root.";
        onWarning({ code: "no-match", message });
      }
      return source.pipe(map(next), tap({ complete }));
    });
}

function createMapOpener(root: SourceRoot, scriptOf: SourceMapOptions["scriptOf"]): OpenMap {
  const find = createMapFinder(root, scriptOf);
  const opened = new Map<FoundMap, SourceMap | string>();
  function parse(found: FoundMap): SourceMap | string {
    try {
      return new SourceMap(found, root);
    } catch (error) {
      // Not the error's own words, which may quote a file outside the source root.
      return `its source map is broken (${error instanceof SyntaxError ? "not JSON" : "no usable mappings"})`;
    }
  }
  return (file, funcs, runtime) => {
    const found = find(file, funcs, runtime);
    if (typeof found !== "object") return found;
    const mapping = cached(opened, found, parse);
    if (typeof mapping === "string" || funcs.every((func) => mapping.fits(func))) return mapping;
    return "its source map is stale: it was made for another build";
  };
}

/** Gives what maps the events of one capture. */
type Mapper<E> = (origin: Origin) => (event: E) => E;

/** Serves the stacks of one table. Another input may be of another build, so each is judged alone. */
function createMapper<E extends ProfileEvent>(
  first: Origin,
  open: OpenMap,
  warn: (warning: Warning) => void,
  onMapped: () => void,
  gaps: Gaps,
): Mapper<E> {
  const runtime = runtimeOf(first);
  const mappings = new Map<string, SourceMap | undefined>();
  const libraries = new Set<string>();
  const mapUse: MapUse = { isApplied: false, originals: new Set(), wasMapped: false };
  function noteMapped(from: Func, to: Func): void {
    mapUse.isApplied = true;
    if (to.file !== from.file) mapUse.originals.add(to.file);
    onMapped();
  }
  function mappingOf(file: string, funcs: readonly Func[] | undefined): SourceMap | undefined {
    if (!funcs || mappings.has(file)) return mappings.get(file);
    const isMapped = runtime.isMapped?.(file);
    if (isMapped) {
      mapUse.wasMapped = true;
      onMapped();
    }
    const result = isMapped ? undefined : open(file, funcs, runtime);
    const mapping = typeof result === "object" ? result : undefined;
    if (typeof result === "string") {
      warn({
        code: "source-map",
        message: redactUrls(`${file} is not mapped: ${result}.`),
        source: first.source,
      });
    }
    for (const library of mapping?.libraries ?? []) libraries.add(library);
    mappings.set(file, mapping);
    return mapping;
  }

  const scriptsOf = createScriptIndex();
  function mapFrame(frame: Frame): Frame {
    const { table, func } = frame;
    const mapping = mappingOf(func.file, scriptsOf(table).get(func.file));
    const original = mapping && originalFrame(mapping, frame);
    if (!original && mapping && !isTopLevel(func) && !isBundlers(func, mapping))
      gaps.funcs.add(func);
    if (!original) return frame;
    const mapped = table.frame(original);
    noteMapped(func, mapped.func);
    if (mapped.func !== func) originals.add(mapped.func);
    return mapped;
  }
  // A rewriter holds its last table, and this outlives it.
  const rewriters = new WeakMap<StackTable, (stack: Stack) => Stack>();
  const newRewriter = (): ((stack: Stack) => Stack) => rewriteFrames(mapFrame);
  const stackOf = (stack: Stack): Stack =>
    stack && cached(rewriters, stack.frame.table, newRewriter)(stack);

  function mapHeap(heap: Heap): Heap {
    const funcs = heap.functions?.list() ?? [];
    const scripts = byScript(funcs);
    const mapped = funcs.map((func) => {
      const mapping = mappingOf(func.file, scripts.get(func.file));
      const original = mapping ? originalFunction(mapping, func) : func;
      if (original !== func) noteMapped(func, original);
      return original;
    });
    const isSame = mapped.every((func, i) => func === funcs[i]);
    const renamed = heap.functions && !isSame ? heap.functions.replace(mapped) : heap;
    return heap.sites ? withSites(renamed, mapSites(heap.sites)) : renamed;
  }

  function mapSites(sites: HeapSites): HeapSites {
    const known = new WeakMap<readonly Site[], readonly Site[]>();
    const mapAll = (all: readonly Site[]): Site[] =>
      all.map(({ stack, weight }) => ({ stack: stackOf(stack), weight }));
    return { basis: sites.basis, of: (index) => cached(known, sites.of(index), mapAll) };
  }
  const heaps = new WeakMap<Heap, Heap>();

  function mapEvent(event: E, origin: Origin): E {
    const copy = withFields(event, stackOf(event.stack), origin);
    gaps.add(event);
    if (copy.kind !== "heap-object") return copy;
    // The copy is ours, and a spread for each of millions of objects would be slow.
    (copy as { heap: Heap }).heap = cached(heaps, copy.heap, mapHeap);
    return copy;
  }
  return (given) => {
    const origin = withRuntime(
      given,
      mappedRuntime(runtimeOf(given), { mappings, libraries, mapUse }),
    );
    return (event) => mapEvent(event, origin);
  };
}
