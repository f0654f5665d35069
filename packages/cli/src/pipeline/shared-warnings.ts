import type { Warning } from "@profpipe/core";
import type { Session } from "../session.js";

/** Gathers the warnings of the filters on two runs that are compared. */
export interface SharedWarnings {
  readonly onBefore: (warning: Warning) => void;
  readonly onAfter: (warning: Warning) => void;
}

/**
 * A pattern that matches in only one of two runs is no slip: the function is new, or the path is
 * that of one checkout. So a warning is passed on once both runs have given it, or if it names one.
 */
export function sharedWarnings({ warn }: Session): SharedWarnings {
  const listener =
    (mine: Set<string>, theirs: Set<string>) =>
    (warning: Warning): void => {
      // Later sentences tell of one run, such as the values that a label has there.
      const [fault] = warning.message.split(". ");
      mine.add(fault);
      if (warning.source !== undefined || theirs.has(fault)) warn(warning);
    };
  const [before, after] = [new Set<string>(), new Set<string>()];
  return { onBefore: listener(before, after), onAfter: listener(after, before) };
}
