import { readFileSync } from "node:fs";
import { attempt } from "./procfs.js";

/** The code of the warning. */
export const OUT_OF_MEMORY = "out-of-memory";

/** Gives a test for whether Linux has killed a process for its memory since. It does not say which. */
export function watchMemoryKills(): () => boolean {
  const count = (): string | undefined =>
    attempt(() => /^oom_kill (\d+)/m.exec(readFileSync("/proc/vmstat", "utf8"))?.[1], undefined);
  const before = count();
  return () => count() !== before;
}
