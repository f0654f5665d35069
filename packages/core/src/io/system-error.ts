import { isProfpipeError, messageOf, ProfpipeError } from "../errors.js";

const REASONS: Readonly<Record<string, string | undefined>> = {
  ENOENT: "no such file or directory",
  ENOTDIR: "a part of the path is not a folder",
  EISDIR: "it is a folder",
  EACCES: "permission denied",
  EPERM: "permission denied",
  EROFS: "the file system is read-only",
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "the file would be larger than is allowed",
  ENAMETOOLONG: "the name is too long",
  EPIPE: "the reader closed the pipe",
};

export function codeOf(error: unknown): string | undefined {
  return (error as { code?: string } | undefined)?.code;
}

/** The cause of a failed system call, without its number and the name of the call. */
export function systemReason(error: unknown): string {
  return REASONS[codeOf(error) ?? ""] ?? messageOf(error);
}

/** The error for a failed system call on the output `source`, in plain words. */
export function unwritable(source: string, cause: unknown): ProfpipeError {
  if (isProfpipeError(cause)) return cause;
  return new ProfpipeError("unwritable", `cannot write: ${systemReason(cause)}`, { source, cause });
}

/** For `catch`: rethrows as {@link unwritable}. */
export function failAt(path: string): (error: unknown) => never {
  return (error) => {
    throw unwritable(path, error);
  };
}
