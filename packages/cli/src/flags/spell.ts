import type { Spell } from "@profpipe/core";
import { asFlag } from "@profpipe/core/internal";

/** The options of the libraries whose flags have another name. */
const FLAGS = new Map([
  ["limits", "raise"],
  ["nodes", "node"],
  ["everyMs", "every"],
  ["durationMs", "duration"],
  ["timeoutMs", "timeout"],
]);

export const spell: Spell = (option, value) => asFlag(FLAGS.get(option) ?? option, value);
