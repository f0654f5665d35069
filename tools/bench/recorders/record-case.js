import { join } from "node:path";
import { profpipe } from "../measure.js";

/** A command alone, and under `profpipe record` with these flags. */
export function recordCase(name, plain, ...flags) {
  return {
    name,
    prepare: (_, folder) => ({
      plain,
      recorded: profpipe("record", ...flags, "-o", join(folder, "capture"), "--", ...plain),
    }),
  };
}
