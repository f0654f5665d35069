import { metrics } from "@profpipe/core";
import { parseQuantity } from "@profpipe/core/internal";
import type { View } from "./address.js";

/** The power of ten to which the ends of a stretch of time are given. */
function stepFor(length: number): number {
  return 10 ** Math.max(0, Math.floor(Math.log10(length / 100)));
}

/** A moment as the command line takes it, precise enough for a stretch of some length. */
export function offsetText(time: number, length: number): string {
  const step = stepFor(length);
  const [size, unit] = time >= 1e9 ? [1e9, "s"] : [1e6, "ms"];
  return `${((Math.round(time / step) * step) / size).toFixed(Math.max(0, Math.round(Math.log10(size / step))))}${unit}`;
}

/** It is rounded outwards, so that no sample at an end is lost. */
export function rangeOf(from: number, until: number): View {
  const step = stepFor(until - from);
  const ends = [Math.floor(from / step + 1e-6), Math.ceil(until / step - 1e-6)];
  const [first, last] = ends.map((end) => offsetText(end * step, until - from));
  return { from: first, until: last };
}

/** What is no time is left to the worker, which says what it expected. */
export function nanosecondsOf(text: string | undefined): number | undefined {
  try {
    return text === undefined ? text : parseQuantity(text, metrics.time);
  } catch {
    return undefined;
  }
}
