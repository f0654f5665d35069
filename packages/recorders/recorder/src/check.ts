import { ProfpipeError } from "@profpipe/core";

/** Returns `value`, or throws a usage error that names it. */
export function checkRange(name: string, value: number, least: number, most: number): number {
  if (typeof value === "number" && value >= least && value <= most) return value;
  throw new ProfpipeError("usage", `${name} must be from ${least} to ${most}, not ${value}`);
}
