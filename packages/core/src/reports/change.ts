/** Scaled values that were added in another order differ by less than this fraction. */
const ROUNDING = 1e-9;

/** `after` less `before`, or 0 where they differ only by rounding. */
export function deltaOf(before: number, after: number): number {
  const isExact = Number.isInteger(before) && Number.isInteger(after);
  return !isExact && Math.abs(after - before) <= ROUNDING * Math.abs(before) ? 0 : after - before;
}

/** One figure in two runs. `ratio` is `delta` as a fraction of `before`, or `null` where that is 0. */
export function changeOf(
  before: number,
  after: number,
): { before: number; after: number; delta: number; ratio: number | null } {
  const delta = deltaOf(before, after);
  return { before, after, delta, ratio: before === 0 ? null : delta / Math.abs(before) };
}
