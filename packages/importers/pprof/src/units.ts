import type { Unit } from "@profpipe/core";

/** What a value has to be multiplied by to be in `unit`. */
export interface Conversion {
  readonly unit: Unit;
  readonly factor: number;
}

const CONVERSIONS: readonly (readonly [spelling: RegExp, unit: Unit, factor: number])[] = [
  [/^(|counts?|samples?|objects?|units?)$/i, "count", 1],
  [/^(ns|nanoseconds?)$/i, "nanoseconds", 1],
  [/^(us|[\u00b5\u03bc]s|microseconds?)$/i, "nanoseconds", 1e3],
  [/^(ms|milliseconds?)$/i, "nanoseconds", 1e6],
  [/^(s|secs?|seconds?)$/i, "nanoseconds", 1e9],
  [/^(mins?|minutes?)$/i, "nanoseconds", 60e9],
  [/^(hrs?|hours?)$/i, "nanoseconds", 3600e9],
  [/^(b|bytes?)$/i, "bytes", 1],
  [/^(ki?b|kbytes?|kilobytes?)$/i, "bytes", 2 ** 10],
  [/^(mi?b|mbytes?|megabytes?)$/i, "bytes", 2 ** 20],
  [/^(gi?b|gbytes?|gigabytes?)$/i, "bytes", 2 ** 30],
  [/^(ti?b|tbytes?|terabytes?)$/i, "bytes", 2 ** 40],
];

/** To nanoseconds, bytes or count. As in pprof, a kilobyte is 1024 bytes. Other units stay. */
export function conversionOf(spelling: string): Conversion {
  const [, unit, factor] = CONVERSIONS.find(([known]) => known.test(spelling)) ?? [0, spelling, 1];
  return { unit, factor };
}
