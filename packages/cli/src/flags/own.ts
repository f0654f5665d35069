import { existsSync } from "node:fs";
import { extname } from "node:path";
import { sourceFor } from "@profpipe/core/internal";
import type { Command } from "commander";
import { STORES } from "../plugins/stores.js";

/**
 * `--own` may take a pattern, so in `top --own run.json` it swallows the file. The word is given
 * back when it is a file and the command lacks one, or when it is a file like the others.
 */
export function reclaimFileFromOwn(command: Command): void {
  if (!command.options.some(({ long }) => long === "--own")) return;
  const parseOptions = command.parseOptions.bind(command);
  command.parseOptions = (argv) => {
    const at = argv.indexOf("--own");
    const word = argv.at(at + 1);
    if (
      at < 0 ||
      word === undefined ||
      !(word === "-" || existsSync(word) || sourceFor(word, STORES))
    ) {
      return parseOptions(argv);
    }
    const others = operandsOf(command, argv.toSpliced(at, 2));
    const needed = command.registeredArguments.filter(({ required }) => required).length;
    const isFile = others.length < needed || others.some((file) => extname(file) === extname(word));
    if (!isFile) return parseOptions(argv);
    const parsed = parseOptions(argv.toSpliced(at, 1));
    command.setOptionValue("own", true);
    return parsed;
  };
}

/** The words that are neither a flag nor a flag's value. */
function operandsOf(command: Command, argv: readonly string[]): string[] {
  const takesValue = (word: string | undefined): boolean =>
    command.options.some(
      ({ long, short, required }) => required && (word === long || word === short),
    );
  return argv.filter((word, i) => !/^-./.test(word) && !(i > 0 && takesValue(argv[i - 1])));
}
