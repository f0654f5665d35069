import { openSourceRoot } from "#platform";
import type { SourceRoot } from "./source-file.js";

/**
 * Finds a program's files on disk, in or under a folder: by default, the current one. Outside
 * Node.js it finds none. Any other {@link SourceRoot} is returned as it is.
 */
export function sourceRoot(root?: string | SourceRoot): SourceRoot {
  return typeof root === "object" ? root : openSourceRoot(root);
}
