// Where a script's map is: in the capture, in the script, beside it, elsewhere under the root, or in tsx's cache.
import type { Func, Runtime, SourceFile, SourceRoot } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import type { FoundMap } from "./found-map.js";
import { linkIn } from "./link.js";
import { decoded, isAbsolute, resolvePath } from "./paths.js";
import { looksMinified, Script } from "./script.js";
import { createTsxCache } from "./tsx-cache.js";

/** A map, or why a script that needs one has none, or `undefined` for an ordinary script. */
export type FindMap = (
  file: string,
  funcs: readonly Func[],
  runtime: Runtime,
) => FoundMap | string | undefined;

const JAVASCRIPT = /\.[cm]?jsx?([?#]|$)/;
const TYPESCRIPT = /\.[cm]?tsx?([?#]|$)/;
const IN_PACKAGE = /(^|[/\\])node_modules[/\\]/;

/** Only V8 gives columns, and it also runs scripts with no extension. */
export function isScript({ file, column }: Func): boolean {
  if (/^($|node:|wasm:)/.test(file)) return false;
  return JAVASCRIPT.test(file) || TYPESCRIPT.test(file) || column > 0;
}

export function createMapFinder(
  root: SourceRoot,
  scriptOf?: (file: string) => string | undefined,
): FindMap {
  const fromTsx = createTsxCache();
  // Each capture of one program asks again, and gets the same object for a map that it may share.
  const onDisk = new Map<string, ReturnType<typeof lookUp>>();

  function lookUp(file: string): {
    script: Script | undefined;
    map?: FoundMap | string;
    guess?: FoundMap;
  } {
    const found = root.find(file);
    const text = scriptOf?.(file) ?? found?.read();
    const script = text === undefined ? undefined : new Script(text);
    const link = text === undefined ? undefined : linkIn(text);
    const mapIn = (
      { isInside, modified, hasMoved }: SourceFile,
      url: string,
      read: () => unknown,
    ): FoundMap => ({
      script,
      url,
      isInside,
      modified,
      hasMoved: hasMoved || found?.hasMoved === true,
      read,
    });
    if (found && link?.startsWith("data:"))
      return { script, map: mapIn(found, file, () => dataOf(link)) };

    const place = found?.path ?? file.split(/[?#]/, 1)[0];
    const path = link?.split(/[?#]/, 1)[0];
    const name = path === undefined || isAbsolute(path) ? path : decoded(path);
    const holder = root.find(name === undefined ? `${place}.map` : resolvePath(place, name));
    if (!holder) return { script, map: link && `its source map ${link} is missing` };
    const map = mapIn(holder, name === undefined ? file : resolvePath(file, name), () =>
      holder.read(),
    );
    // `dist/util.js.map` is not the map of `src/util.js`.
    return link === undefined && script && holder.hasMoved
      ? { script, guess: map }
      : { script, map };
  }

  const inCaptures = new WeakMap<object, FoundMap>();

  return (file, funcs, runtime) => {
    const embedded = runtime.sourceMapOf?.(file);
    if (embedded) {
      // It is the map of the script that ran, which a file of that name here may not be.
      return cached(inCaptures, embedded, () => ({
        script: undefined,
        url: embedded.url.split(/[?#]/, 1)[0],
        isInside: true,
        modified: 0,
        hasMoved: true,
        read: () => embedded.map,
      }));
    }
    const fits = (script: Script): boolean => funcs.every((func) => script.has(func));
    const { script, map, guess } = cached(onDisk, file, lookUp);
    const isTypeScript = TYPESCRIPT.test(file);
    const hasChanged = script !== undefined && !fits(script);
    const compiled = isTypeScript || hasChanged ? fromTsx(file, fits) : undefined;
    if (compiled) return compiled;

    if (typeof map === "object") {
      return hasChanged ? "it has changed since the capture, so its source map is stale" : map;
    }
    // Many packages are published without the maps that they name.
    if (IN_PACKAGE.test(file)) return undefined;
    if (map !== undefined) return map;
    if (isTypeScript && (hasChanged || looksMinified(funcs))) {
      return "it was compiled as it ran, or has changed since, and no source map was kept";
    }
    if (!looksMinified(funcs)) return undefined;
    if (guess && !hasChanged) return guess;
    return script
      ? "it is minified, and has no source map"
      : "it is minified, and is not under the source root";
  };
}

function dataOf(url: string): string {
  const comma = url.indexOf(",");
  const data = url.slice(comma + 1);
  if (!url.endsWith(";base64", comma))
    return decodeURIComponent(data.replace(/(?<=\}|%7D)#[^"%]*$/i, ""));
  const binary = atob(data.split("#", 1)[0]);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new TextDecoder().decode(bytes);
}
