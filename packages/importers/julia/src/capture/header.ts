import type { Totals } from "@profpipe/core";
import { amount } from "../json/fields.js";

export const MAGIC = "profpipe-julia";
/** Raise it with any change that an older reader would get wrong. The layout is in docs/reference/julia.md. */
const VERSION = 2;

const TOTAL = /^([a-z]\w*)=(\d{1,19})$/i;

/** The first line of a capture. */
export interface Header {
  readonly version: number;
  /** A `wall` profile has samples of tasks, whether they run or wait. */
  readonly kind: "allocs" | "cpu" | "wall";
  /** The rate of allocations, or the seconds between CPU samples. */
  readonly sampling: number;
  /** Empty unless Profpipe.jl began and ended the recording. */
  readonly totals: Totals;
}

export function parseHeader(
  [, versionText, kind, samplingText, ...rest]: readonly string[],
  fail: (reason: string, hint?: string) => never,
): Header {
  const [version, sampling] = [Number(versionText), Number(samplingText)];
  if (version > VERSION) {
    const reason = `this capture has version ${versionText}, and only those up to ${VERSION} can be read`;
    fail(reason, "Upgrade profpipe, or save it with the Profpipe.jl of this release.");
  }
  const isKnown = version === VERSION || (version === 1 && rest.length === 0);
  if (
    !isKnown ||
    (kind !== "allocs" && kind !== "cpu" && kind !== "wall") ||
    !amount.accepts(sampling)
  ) {
    const start = `${MAGIC} ${version === 1 ? 1 : VERSION}`;
    fail(`expected "${start} allocs RATE" or "${start} cpu DELAY"`);
  }
  const totals = rest.map((word): [string, number] => {
    const [, name, value] = TOTAL.exec(word) ?? fail("expected each total as NAME=NUMBER");
    return [name, Number(value)];
  });
  return { version, kind, sampling, totals: Object.fromEntries(totals) };
}
