import type { RegularFile } from "../input/input.js";
import { ProfpipeError } from "../errors.js";
import { systemReason } from "./system-error.js";

export interface OpenSource {
  readonly name: string;
  /** In bytes, where it is known in advance. */
  readonly size: number | undefined;
  readonly file?: RegularFile | undefined;
  readonly chunks: AsyncIterable<Uint8Array>;
  close(): Promise<void>;
}

/** Large enough to spare system calls, small enough that a cancelled read stops at once. */
export const CHUNK_BYTES: number = 1 << 18;

export function unreadable(source: string, cause: unknown): ProfpipeError {
  // Node.js decodes its arguments as UTF-8, which loses the bytes of a name in another encoding.
  const hint = source.includes("\uFFFD")
    ? "The name is not valid UTF-8. Rename the file, or give it as standard input (- < FILE)."
    : undefined;
  const reason = `cannot read: ${systemReason(cause)}`;
  return new ProfpipeError("unreadable", reason, { source, hint, cause });
}
