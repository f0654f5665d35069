import { type Func, scriptPath } from "@profpipe/core";
import { cached, redactFile, titleOf } from "@profpipe/core/internal";
import { originalLine } from "./recorded.js";
import type { Snapshot } from "./snapshot.js";

export type ClosureName = (closure: number) => string | undefined;

/** The functions that a snapshot's closures are instances of. */
export class Closures {
  readonly #snapshot: Snapshot;
  readonly #textOf: (string: number) => string;
  /** By the string that holds a script's URL. */
  readonly #files = new Map<number, string>();
  /** By the node that all closures of a function share. */
  readonly #functions = new Map<number, Func>();

  constructor(snapshot: Snapshot, textOf: (string: number) => string) {
    this.#snapshot = snapshot;
    this.#textOf = textOf;
  }

  /** The path or URL of a closure's script, or an empty string. Its end will be shown, so it is redacted first. */
  scriptOf(closure: number): string {
    const shared = this.#internal(closure, "shared");
    const holder =
      this.#internal(shared, "script") ?? this.#internal(shared, "script_or_debug_info");
    const url = this.#internal(this.#internal(holder, "script") ?? holder, "name");
    if (url === undefined) return "";
    let file = this.#files.get(url);
    if (file === undefined)
      this.#files.set(url, (file = redactFile(scriptPath(this.#textOf(url)))));
    return file;
  }

  list(): Func[] {
    for (const closure of this.#snapshot.nodesOfType("closure")) this.#functionOf(closure);
    return [...this.#functions.values()];
  }

  /** Names closures as in `onTick (game.js:12)`, each after its function or the replacement of that. */
  namer(replacements: ReadonlyMap<Func, Func> = new Map()): ClosureName {
    const titles = new WeakMap<Func, string>();
    const titleFor = (func: Func): string => titleOf(replacements.get(func) ?? func);
    return (closure) => cached(titles, this.#functionOf(closure), titleFor) || undefined;
  }

  #functionOf(closure: number): Func {
    const shared = this.#internal(closure, "shared");
    const known = shared === undefined ? undefined : this.#functions.get(shared);
    if (known) return known;
    const name = this.#snapshot.nameOf(closure);
    const file = this.scriptOf(closure);
    const place = this.#snapshot.locationOf(closure);
    const lines = this.#snapshot.header.recorded.lines.get(file);
    const func = {
      name,
      file,
      ...(lines ? { line: originalLine(lines, place), column: 0 } : place),
    };
    if (shared !== undefined) this.#functions.set(shared, func);
    return func;
  }

  #internal(node: number | undefined, name: string): number | undefined {
    return this.#snapshot.follow(node, "internal", name);
  }
}
