import type { Frame } from "@profpipe/core";
import type { Part, PartDescription } from "@profpipe/importer-callgrind";

export type Phase = "startup" | "compile" | "work";

/** Parts of a runtime that count for no function. A timed collector does other work in each run. */
export type Service = "startup" | "compile" | "gc" | "timed-gc";

/** The `address` of a frame that Valgrind took to be called, though its callee only returned to it. */
export const RETURNED_TO: string = "return";

/** What is known of a counted process from its runtime. */
export interface Counted {
  /** Such as `Node.js 22.1.0`, and the flags that the user gave it. */
  readonly runtime?: string;
  readonly flags?: readonly string[];
  /** The texts of scripts that have a source map within them. */
  readonly scripts?: ReadonlyMap<string, string>;
  /** Is called with each part, in order. */
  describe(part: Part): { phase: Phase } & PartDescription;
  /** What a frame of Valgrind's is. It is the program's if the result is a frame. */
  roleOf(frame: Frame): Frame | Service | { builtin: string | undefined };
  /** Is called last. What a reader of the counts has to know. */
  notes?(): string[];
}

export function triggerOf({ header }: Pick<Part, "header">): string {
  return header.get("Trigger") ?? "";
}

/** Without its types, which are long in C++. */
export function shortName({ func: { name } }: Frame): string {
  return /^0x[\da-f]+$/.test(name)
    ? "(unnamed)"
    : name.replace(/(?<=.)[(<@].*/, "").replace(/^\w+ (?=\w+::)/, "");
}

/** Values other than numbers may be private, or be paths that differ between two checkouts. */
export function flagNames(flags: readonly string[]): string[] {
  return flags
    .filter((flag) => /^--?[a-z]/i.test(flag))
    .map((flag) => flag.replace(/=(?!\d+$).*/s, ""));
}
