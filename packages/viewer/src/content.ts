// What a document hands to its script. Both come from one build, so it has no version.
import type { Query, SourceFile } from "@profpipe/core";
import type { Pack } from "./pack/format.js";

export interface Content {
  readonly title?: string;
  readonly groups: readonly Group[];
  /** The files that options name, such as a program's bytecode. */
  readonly attachments?: readonly InputFile[];
  /** The flags that the viewer starts with. */
  readonly query: Query;
  /** Flags that were applied before the data got here. They are only for the command lines. */
  readonly applied?: Query;
  /** The data of an offline page. */
  readonly pack?: Pack;
  /** True when the page's server finds source files. */
  readonly hasSources?: boolean;
  /** True when the two groups are before and after, even if they are heaps. */
  readonly isPair?: boolean;
}

/** One input as it was named: a file, or a folder of files. */
export interface Group {
  /** As a command line has it. In an offline page, several files may have become one. */
  readonly paths: readonly string[];
  readonly files: readonly InputFile[];
  /** True if `paths` are only for show, and no command would find the files by them. */
  readonly isUnnamed?: boolean;
}

export interface InputFile {
  readonly name: string;
  /** Where the server has its bytes or, with `part`, its pack. */
  readonly url?: string;
  readonly size?: number;
  /** Which of a pack's parts it is. */
  readonly part?: number;
  readonly trend?: ServedTrend;
  /** A file that was dropped on the page. */
  readonly dropped?: Blob;
}

/** For an input that is a store's captures. */
export interface ServedTrend {
  /** Where the server gives it. */
  readonly url: string;
  /** Those that it can go by. */
  readonly labels: readonly string[];
  readonly captures: readonly (InputFile & CaptureFacts)[];
}

export interface CaptureFacts {
  /** Its own address. */
  readonly name: string;
  /** In ISO 8601. */
  readonly time: string;
  readonly labels: Readonly<Record<string, string>>;
}

/** The server looks for scripts and maps first, and for other sources only once they are wanted. */
export const SOURCE_STAGES = ["maps", "text"] as const;

export interface Lookups {
  /** What the source root answered, by {@link lookupKey}. A file outside the root has no `url`. */
  readonly files: Record<string, (Omit<SourceFile, "read"> & { readonly url?: string }) | null>;
  /** False when no script has a source map, or needs one. */
  readonly hasMaps: boolean;
}

export function lookupKey(path: string, exact: boolean = false): string {
  return `${exact ? "=" : "~"}${path}`;
}
