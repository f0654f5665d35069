import type { Frame, Func, Origin, SourceFile, SourceRoot } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import { confine, findMisfit } from "./fit.js";
import { type Embedded, embeddedSource, type WeighedFunction } from "./functions.js";
import { Script } from "./javascript.js";

/** A file's text, and what a reader must know about it. */
export interface SourceText {
  readonly lines?: readonly string[];
  /** Where it was read from, if that is not where the capture says. */
  readonly path?: string;
  /** Why there is no text, or why it cannot be trusted. It follows the file's name. */
  readonly problem?: string;
}

/** File systems round their times, and a build may touch a file as the program starts. */
const SLACK_MS = 2000;
/** Calls are looked for in scripts up to this length. A longer one is a bundle. */
const LONGEST_SCRIPT = 2_000_000;
const MISSING = "is missing: it is not under the source root, or several files there have its name";

/** Finds the text of the files that some captures name. Each is read once, and only if it is listed. */
export class SourceFiles {
  readonly #root: SourceRoot;
  readonly #origins: readonly Origin[];
  readonly #isOwn: (frame: Frame) => boolean;
  readonly #functions = new Map<string, WeighedFunction[]>();
  readonly #found = new Map<string, Embedded | SourceFile | undefined>();
  readonly #texts = new Map<string, SourceText & { taken: Set<number> }>();
  readonly #scripts = new Map<string, Script | null>();
  #captured: number | undefined;

  constructor(
    root: SourceRoot,
    origins: readonly Origin[],
    functions: readonly WeighedFunction[],
    isOwn: (frame: Frame) => boolean,
  ) {
    this.#root = root;
    this.#origins = origins;
    this.#isOwn = isOwn;
    for (const each of functions)
      cached(this.#functions, each.frame.func.file, () => []).push(each);
  }

  /** The user's own code is shown even without its text, so that its absence is noticed. */
  canShow(frame: Frame): boolean {
    if (this.#isOwn(frame)) return true;
    const found = this.#find(frame);
    return found !== undefined && ("text" in found || found.isInside);
  }

  /** With `taken`, the lines on which any function has weight. */
  textOf(frame: Frame): SourceText & { taken: Set<number> } {
    const { file } = frame.func;
    const functions = this.#functions.get(file) ?? [];
    return cached(this.#texts, file, () => ({
      ...this.#read(frame, functions),
      taken: new Set(functions.flatMap(({ lines }) => [...lines.keys()])),
    }));
  }

  /** Only V8 gives a function its column, and only text that fits the capture can tell. */
  lineOfCall(caller: Frame, callee: Func): number | undefined {
    const { file, name, column } = caller.func;
    // The initializers of a class are a function whose text is all over that class.
    if (column < 1 || name.startsWith("<") || callee.name === "") return undefined;
    const script = cached(this.#scripts, file, () => {
      const { lines, problem } = this.textOf(caller);
      if (!lines || problem) return null;
      const length = lines.reduce((sum, text) => sum + text.length, 0);
      const funcs = (this.#functions.get(file) ?? []).map(({ frame }) => frame.func);
      return length > LONGEST_SCRIPT ? null : new Script(lines, funcs);
    });
    return script?.lineOfCall(caller.func, callee);
  }

  #find(frame: Frame): Embedded | SourceFile | undefined {
    const { file } = frame.func;
    if (!this.#found.has(file)) {
      this.#found.set(
        file,
        embeddedSource(this.#origins, file) ?? this.#onDisk(file, !this.#isOwn(frame)),
      );
    }
    return this.#found.get(file);
  }

  /** A file outside the root cannot be shown, but a true copy of it under the root can. */
  #onDisk(file: string, exact: boolean): SourceFile | undefined {
    const found = this.#root.find(file, { exact });
    if (found?.isInside !== false || exact) return found;
    const copy = this.#root.find(file.replace(/^([a-z]:)?[/\\]+/i, ""));
    return copy?.isInside && copy.read() === found.read() ? { ...copy, hasMoved: true } : found;
  }

  #read(frame: Frame, functions: readonly WeighedFunction[]): SourceText {
    const found = this.#find(frame);
    if (!found) return { problem: MISSING };
    const isEmbedded = "text" in found;
    if (!isEmbedded && !found.isInside)
      return { problem: "is outside the source root, so it is not shown" };
    const text = isEmbedded ? found.text : found.read();
    if (text === undefined) return { problem: "cannot be read" };

    const lines = linesOf(text);
    for (const each of functions) confine(each, lines);
    // A map's own sources fit it, and the time of a copy says nothing.
    const misfit = !isEmbedded && findMisfit(lines, functions);
    const isEdited =
      (isEmbedded || found.path === frame.func.file) && this.#isLaterThanCaptures(found);
    const problem = misfit
      ? `does not fit the capture: ${misfit}`
      : isEdited &&
        `was ${isEmbedded ? "built" : "written"} after the capture, so its lines may have moved`;
    return {
      lines,
      ...(!isEmbedded && found.hasMoved && { path: found.path }),
      ...(problem && { problem }),
    };
  }

  #isLaterThanCaptures({ modified = 0 }: Embedded | SourceFile): boolean {
    const timeOf = ({ source }: Origin): number => {
      const capture = this.#root.find(source);
      return capture && !capture.hasMoved ? capture.modified : Infinity;
    };
    this.#captured ??= this.#origins.reduce(
      (latest, origin) => Math.max(latest, timeOf(origin)),
      0,
    );
    return modified > this.#captured + SLACK_MS;
  }
}

function linesOf(text: string): string[] {
  return text.replace(/\r?\n$/, "").split(/\r\n?|\n/);
}
