// A dump places closures in the code that ran. Where vitest or tsx compiled that in memory, its map
// is gone when the dump is read, so the dump gets the lines of the source.
import { SourceMap, type SourceMapPayload } from "node:module";
import { posix } from "node:path";
import { scriptPath } from "@profpipe/core";
import { redactFile } from "@profpipe/core/internal";
import { fetchCompiledScripts } from "./scripts.js";
import type { Session } from "./session.js";

/** By script: triples of a line and a column that ran, and the source's line from there on. */
export type Lines = Record<string, number[]>;

const IN_PACKAGE = /[/\\]node_modules[/\\]/;
const INLINE_MAP = /\n\/\/# sourceMappingURL=data:[^,]*;base64,(.*)$/;
/** V8 places a function at a word or at a parenthesis. */
const TOKEN = /[\p{ID_Continue}$]+|\(/gu;

/** Gives a function that brings the lines of a thread's scripts up to date. */
export function trackLines(session: Session): () => Promise<Lines> {
  const known = new Map<string, number[]>();
  const wanted = { has: (file: string): boolean => !known.has(file) && !IN_PACKAGE.test(file) };
  return async () => {
    const scripts = new Map<string, string>();
    await fetchCompiledScripts(session, wanted, scripts, (url) => redactFile(scriptPath(url)));
    for (const [file, text] of scripts) known.set(file, linesOf(file, text));
    return Object.fromEntries([...known].filter(([, triples]) => triples.length > 0));
  };
}

/** Empty unless the script goes by the name of its only source. Any other is a file with its map. */
function linesOf(file: string, text: string): number[] {
  const link = INLINE_MAP.exec(text);
  const map = link && mapOf(file, link[1]);
  if (!map) return [];
  const triples: number[] = [];
  for (const [row, code] of text
    .slice(0, link.index)
    .split(/\r\n?|[\n\u2028\u2029]/)
    .entries()) {
    for (const { index } of code.matchAll(TOKEN)) {
      const entry = map.findEntry(row, index);
      const isMapped = "generatedLine" in entry && entry.generatedLine === row;
      const line = isMapped && entry.originalLine >= 0 ? entry.originalLine + 1 : 0;
      if (line !== (triples.at(-1) ?? 0)) triples.push(row + 1, index + 1, line);
    }
  }
  return triples;
}

function mapOf(file: string, base64: string): SourceMap | undefined {
  const nameOf = (path: string): string => posix.basename(path.replaceAll("\\", "/"));
  try {
    const payload = JSON.parse(Buffer.from(base64, "base64").toString()) as SourceMapPayload;
    const [source, ...others] = payload.sources;
    const isOwn = others.length === 0 && nameOf(scriptPath(source)) === nameOf(file);
    return isOwn ? new SourceMap(payload) : undefined;
  } catch {
    // A broken map leaves the script as it ran.
    return undefined;
  }
}
