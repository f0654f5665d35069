// Luau and HashLink have a profiler built in, which writes a file of fixed name in the current folder.
import { lstatSync, statSync } from "node:fs";
import { copyFile, rename, rm, truncate } from "node:fs/promises";
import { resolve } from "node:path";
import { unwritable } from "@profpipe/core";
import { type Adapter, type Launch, notRecorded } from "./adapter.js";

export const luau: Adapter = {
  name: "Luau",
  outputs: { cpu: "profpipe.luau.out" },
  otherwise: "For allocations and heap dumps, build profpipe.h into the host.",
  prepare: ([, ...args], { target, frequency = 10_000 }) =>
    collect("profile.out", target, [`--profile=${Math.round(frequency)}`, ...args]),
};

export const hashlink: Adapter = {
  name: "HashLink",
  outputs: { cpu: "profpipe.hl.dump" },
  otherwise: "For allocations and heap dumps, call Profpipe.hx from the program.",
  prepare: ([, ...args], { target, frequency = 1000 }) =>
    collect("hlprofile.dump", target, ["--profile", `${Math.round(frequency)}`, ...args]),
};

/** The program needs its own folder, so a file of the user's with that name steps aside meanwhile. */
async function collect(name: string, target: string, args: readonly string[]): Promise<Launch> {
  const path = resolve(name);
  const isThere = (): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  const aside = isThere() ? `${path}.${process.pid}.kept` : undefined;
  if (aside) {
    await rename(path, aside).catch((error) => Promise.reject(unwritable(name, error)));
  }
  return {
    args,
    async finish(ending, timeout) {
      const isLost = typeof ending === "string" && !isThere();
      try {
        // The target may be on another file system.
        if (isThere()) await copyFile(path, target);
        // Neither format has a mark for a run that was cut short, but a lack of its end shows that.
        if (isThere() && timeout) await truncate(target, Math.max(statSync(target).size - 1, 0));
        await rm(path, { force: true });
      } finally {
        if (aside) await rename(aside, path);
      }
      const message = "the runtime's profiler writes only when the program ends by itself";
      return isLost ? [notRecorded(message, false)] : [];
    },
  };
}
