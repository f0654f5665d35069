// Where a script's map is: in the script, beside it, elsewhere under the root, or in tsx's cache.
import { cached, type Func, type SourceFile, type SourceRoot } from "@profpipe/core";
import type { FoundMap } from "./found-map.js";
import { decoded, isAbsolute, resolvePath } from "./paths.js";
import { looksMinified, Script } from "./script.js";
import { createTsxCache } from "./tsx-cache.js";

/** A map, or why a script that needs one has none, or `undefined` for an ordinary script. */
export type FindMap = (file: string, funcs: readonly Func[]) => FoundMap | string | undefined;

const JAVASCRIPT = /\.[cm]?jsx?([?#]|$)/;
const TYPESCRIPT = /\.[cm]?tsx?([?#]|$)/;
export const IN_PACKAGE: RegExp = /(^|[/\\])node_modules[/\\]/;

/** Only V8 gives columns, and it also runs scripts with no extension. */
export function isScript({ file, column }: Func): boolean {
  if (/^($|node:|wasm:)/.test(file)) return false;
  return JAVASCRIPT.test(file) || TYPESCRIPT.test(file) || column > 0;
}

/** @param exact - True to look only where the capture says. */
export function createMapFinder(
  root: SourceRoot,
  exact: boolean,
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
    const found = root.find(file, { exact });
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
    const name =
      link === undefined ? undefined : isAbsolute(link) ? link : decoded(link.split("?")[0]);
    const holder = root.find(name === undefined ? `${place}.map` : resolvePath(place, name), {
      exact,
    });
    if (!holder) return { script, map: link && `its source map ${link} is missing` };
    const map = mapIn(holder, name === undefined ? file : resolvePath(file, name), () =>
      holder.read(),
    );
    // `dist/util.js.map` is not the map of `src/util.js`.
    return link === undefined && script && holder.hasMoved
      ? { script, guess: map }
      : { script, map };
  }

  return (file, funcs) => {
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

/** The URL in the comment that ends a script. One further up is in a string, or a bundled module's. */
function linkIn(text: string): string | undefined {
  const at = text.lastIndexOf("sourceMappingURL=");
  if (at < 4 || !/\/[/*][#@] ?$/.test(text.slice(at - 4, at))) return undefined;
  const [line, ...rest] = text.slice(at + "sourceMappingURL=".length).split("\n");
  return rest.every((each) => /^\s*(\/\/|$)/.test(each))
    ? line.trim().replace(/ ?\*\/$/, "")
    : undefined;
}

function dataOf(url: string): string {
  const comma = url.indexOf(",");
  const data = url.slice(comma + 1);
  if (!url.endsWith(";base64", comma)) return decodeURIComponent(data);
  const binary = atob(data);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new TextDecoder().decode(bytes);
}
