import { isProfpipeError, ProfpipeError, type Role } from "@profpipe/core";

/** Rethrows an error, with the plugin's name unless it is one that already explains itself. */
export function blame(role: Role, { name }: { readonly name: string }): (cause: unknown) => never {
  return (cause) => {
    if (isProfpipeError(cause)) throw cause;
    const message = cause instanceof Error ? cause.message : String(cause);
    throw new ProfpipeError("plugin", `the ${role} "${name}" failed: ${message}`, { cause });
  };
}

/** The error for a name that is not among those at hand. */
export function notAmong(names: Iterable<string>, reason: string): ProfpipeError {
  return new ProfpipeError("usage", reason, { hint: `Choose from: ${[...names].join(", ")}.` });
}
