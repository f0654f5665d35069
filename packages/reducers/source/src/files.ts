import { type Origin, runtimeOf, type SourceFile, type SourceRoot } from "@profpipe/core";
import { findMisfit } from "./fit.js";
import type { WeighedFunction } from "./functions.js";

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

/** Finds the text of the files that some captures name. Each is read once, and only if it is listed. */
export class SourceFiles {
  readonly #root: SourceRoot;
  readonly #origins: readonly Origin[];
  readonly #found = new Map<string, string | SourceFile | undefined>();
  readonly #texts = new Map<string, SourceText>();
  readonly #functions = new Map<string, WeighedFunction[]>();
  #captured: number | undefined;

  constructor(root: SourceRoot, origins: readonly Origin[], functions: readonly WeighedFunction[]) {
    for (const each of functions) {
      const { file } = each.frame.func;
      if (this.#functions.get(file)?.push(each) === undefined) this.#functions.set(file, [each]);
    }
    this.#root = root;
    this.#origins = origins;
  }

  has(file: string, isOwn: boolean): boolean {
    const found = this.#find(file, isOwn);
    return typeof found === "string" || found?.isInside === true;
  }

  textOf(file: string, isOwn: boolean): SourceText {
    const text = this.#texts.get(file) ?? this.#read(file, isOwn);
    this.#texts.set(file, text);
    return text;
  }

  #find(file: string, isOwn: boolean): string | SourceFile | undefined {
    if (!this.#found.has(file)) {
      let embedded: string | undefined;
      for (const origin of this.#origins) embedded ??= runtimeOf(origin).sourceOf?.(file);
      this.#found.set(file, embedded ?? this.#root.find(file, { exact: !isOwn }));
    }
    return this.#found.get(file);
  }

  #read(file: string, isOwn: boolean): SourceText {
    const found = this.#find(file, isOwn);
    if (typeof found === "string") return { lines: linesOf(found) };
    if (!found)
      return { problem: "is missing: no one file under the source root matches its path" };
    if (!found.isInside) return { problem: "is outside the source root, so it is not shown" };
    const text = found.read();
    if (text === undefined) return { problem: "cannot be read" };

    const lines = linesOf(text);
    const misfit = findMisfit(lines, this.#functions.get(file) ?? []);
    const isEdited = !found.hasMoved && found.path === file && this.#isLaterThanCaptures(found);
    const problem = misfit
      ? `does not fit the capture: ${misfit}`
      : isEdited && "was written after the capture, so its lines may have moved";
    return { lines, ...(found.hasMoved && { path: found.path }), ...(problem && { problem }) };
  }

  #isLaterThanCaptures({ modified }: SourceFile): boolean {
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
