import { ProfpipeError } from "@profpipe/core";
import type { SampleType } from "./sample-types.js";

const INT64_END = 2 ** 63;

/**
 * Turns each entry's values into whole numbers, one for each type. What rounding takes from one
 * entry is carried to the next, so any run of entries is off by less than 1 in all:
 * 0.4, 0.4, 0.4 becomes 0, 1, 0.
 */
export function createRounder(
  types: readonly SampleType[],
): (values: readonly number[]) => number[] {
  const carried = types.map(() => 0);
  return (values) =>
    types.map(({ name, index }, column) => {
      const value = values[index];
      if (!(Math.abs(value) < INT64_END)) {
        const reason = `the value ${value} of "${name}" does not fit pprof's 64-bit integers`;
        throw new ProfpipeError("unwritable", reason);
      }
      if (Number.isInteger(value)) return value;
      const whole = Math.round(value + carried[column]);
      carried[column] += value - whole;
      return whole;
    });
}
