// Messages name the page's controls, where the command line's name flags.
import type { Spell } from "@profpipe/core";
import { asFlag } from "@profpipe/core/internal";
import { CONTROLS } from "../protocol.js";

/** @param takesDrops - True where a file can join those that are shown. */
export function spellFor(takesDrops: boolean): Spell {
  return (option, value) => {
    if (option === "bytecode" && takesDrops) return "drop it on this page";
    const control = (CONTROLS as Record<string, string | undefined>)[option];
    return control === undefined ? asFlag(option, value) : `"${control}"`;
  };
}

const FLAG = /(?<![\w-])--[a-z]/;

/** An error without the advice that takes a flag, for a page that no command line has started. */
export function withoutFlags(message: string): string {
  const [reason, ...advice] = message.split(/(?<=\.) (?=[A-Z])/);
  return [reason.replace(/ \(--[^)]*\)/g, ""), ...advice.filter((each) => !FLAG.test(each))].join(
    " ",
  );
}
