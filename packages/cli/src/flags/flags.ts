import type { Limits } from "@profpipe/core";

export const RECURSION_MODES = ["off", "direct", "collapse", "flat", "flatc"] as const;

/** How to read the inputs. */
export interface InputFlags {
  readonly format?: string;
  readonly section?: string;
  readonly partial?: boolean;
  readonly raise?: Partial<Limits>;
}

/** Which events count, and what their stacks look like. */
export interface FilterFlags {
  readonly where?: readonly string[];
  readonly busy?: boolean;
  readonly focus?: readonly string[];
  readonly ignore?: readonly string[];
  readonly hide?: readonly string[];
  readonly show?: readonly string[];
  readonly showFrom?: readonly string[];
  readonly own?: string | true;
  readonly internal?: boolean;
  readonly recursion?: (typeof RECURSION_MODES)[number];
  readonly labelRoot?: readonly string[];
  readonly labelLeaf?: readonly string[];
  readonly stripPath?: readonly string[];
  readonly estimate?: boolean;
  readonly per?: { readonly count: number; readonly name: string };
  /** False with `--no-ownership`. */
  readonly ownership?: boolean;
}

/** What a report shows. */
export interface ViewFlags {
  readonly metric?: string;
  readonly by?: readonly string[];
  readonly sort?: string;
  /** `Infinity` for `--limit all`. */
  readonly limit?: number;
}

/** Where a result goes, and as what. */
export interface OutputFlags {
  readonly output?: string;
  readonly to?: string;
  readonly json?: boolean;
}

/** The shared flags. A command has those that it adds; the rest are undefined. */
export type Flags = InputFlags & FilterFlags & ViewFlags & OutputFlags;

/** How the command line spells an option: `maxDepth` is `max-depth`. */
export function dashed(name: string): string {
  return name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
}
