import { messageOf, ProfpipeError, TRUNCATED_HINT } from "../errors.js";
import { codeOf } from "./system-error.js";

/** zlib's code for data that ends too soon. */
const ENDS_EARLY = "Z_BUF_ERROR";

export function endsEarly(): never {
  throw Object.assign(new Error("unexpected end of file"), { code: ENDS_EARLY });
}

export function gzipError(cause: unknown, source: string, offset: number): ProfpipeError {
  const details = { source, position: { offset }, cause };
  return codeOf(cause) === ENDS_EARLY
    ? new ProfpipeError("truncated", "the gzip data ends early", {
        ...details,
        hint: TRUNCATED_HINT,
      })
    : new ProfpipeError("malformed", `the gzip data is damaged (${messageOf(cause)})`, details);
}
