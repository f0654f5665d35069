// Node.js closes all but the standard streams in its children, so those beyond have to be named.
import type { StdioOptions } from "node:child_process";
import { descriptorsOf, read } from "./procfs.js";

/** A shell's redirections end here, and Node.js opens its own devices further up. */
const LAST_REDIRECTED = 9;

/**
 * The descriptors beyond the standard streams that this process was started with, as by `3<FILE` or
 * `<(COMMAND)`. Call it before anything is opened. It needs Linux.
 */
export function inheritedDescriptors(): number[] {
  const all = descriptorsOf(process.pid);
  const further = [...all].filter(([descriptor]) => descriptor > 2);
  const given = new Set([
    ...descriptorsOf(process.ppid).values(),
    all.get(0),
    all.get(1),
    all.get(2),
  ]);
  return further.flatMap(([descriptor, link]) => {
    if (link === "" || link.startsWith("anon_inode:")) return [];
    if (/^\/dev\/(null|pts\/|tty)/.test(link))
      return descriptor <= LAST_REDIRECTED ? descriptor : [];
    // Of its own pipes, Node.js has both ends.
    const hasOtherEnd = further.some(
      ([other, target]) => target === link && writes(other) !== writes(descriptor),
    );
    return link.startsWith("pipe:") && hasOtherEnd && !given.has(link) ? [] : descriptor;
  });
}

/** By the last octal digit of its flags. */
function writes(descriptor: number): boolean {
  return /^flags:\s*\d*1$/m.test(read(process.pid, `fdinfo/${descriptor}`));
}

/** Gives a child our standard streams and these further descriptors, under their own numbers. */
export function stdioWith(
  further: readonly number[],
  stdin: "inherit" | "ignore" = "inherit",
): StdioOptions {
  const rest = Array.from({ length: Math.max(2, ...further) - 2 }, (_, i) =>
    further.includes(i + 3) ? i + 3 : ("ignore" as const),
  );
  return [stdin, "inherit", "inherit", ...rest];
}
