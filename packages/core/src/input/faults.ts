import type { ErrorDetails, Position } from "../errors.js";
import type { Limits } from "../limits.js";

export type FaultDetails = Pick<ErrorDetails, "position" | "hint">;

/** How the reading of an input ends in an error. */
export interface InputFaults {
  readonly limits: Limits;
  /** Throws "malformed". The position defaults to the line, value or byte being read. */
  fail(reason: string, details?: FaultDetails): never;
  /** Throws "truncated": the input ends too soon. Say what was still expected. */
  truncated(reason: string, details?: FaultDetails): never;
  /** Throws "limit" if `value` is past that limit. Call it before trusting a declared count. */
  checkLimit(name: keyof Limits, value: number, position?: Position): void;
}
