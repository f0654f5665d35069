import { type Command, Option } from "commander";
import type { Flags } from "../flags/flags.js";
import type { Threshold } from "../flags/threshold.js";

export const STYLE_NAMES = ["heapstat", "luau", "hashlink", "julia", "zig"] as const;

export type StyleName = (typeof STYLE_NAMES)[number];

/** `--style`, and the flags of the commands that have it. */
export interface StyleFlags extends Flags {
  readonly style?: StyleName;
  readonly min?: Threshold;
  readonly maxDepth?: number;
  readonly noiseFloor?: number;
  readonly inverted?: boolean;
  readonly lenient?: boolean;
}

/** What the imitated tools call our sort keys. */
const SORT_ALIASES = new Map([
  ["filefuncline", "location"],
  ["overhead", "self"],
  ["count", "total"],
  ["flat_count", "flat"],
  ["size", "self"],
]);

/** Add it after the output flags. It also teaches `--sort` the other tools' words. */
export function addStyleFlag(command: Command, styles: readonly StyleName[] = STYLE_NAMES): void {
  command.addOption(
    new Option("--style <tool>", "print as this tool does")
      .choices(styles)
      .conflicts(["json", "to"]),
  );
  const sort = command.options.find(({ long }) => long === "--sort");
  const parse = sort?.parseArg;
  if (!sort || !parse) return;
  sort.argParser((key: string, earlier: unknown) => {
    const alias = SORT_ALIASES.get(key) ?? key;
    const isAlias = !sort.argChoices?.includes(key) && sort.argChoices?.includes(alias);
    return parse(isAlias ? alias : key, earlier);
  });
}
