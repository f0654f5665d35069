/** The members of an object, and none for any other value. */
export function fieldsOf(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value !== null ? (value as Record<string, unknown>) : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** A list that should be of numbers, and may have been read as a column. */
export function numbersOf(value: unknown): ArrayLike<unknown> {
  return value instanceof Float64Array ? value : listOf(value);
}

/** Microseconds, which some writers put in quotes, or NaN. */
export function timeOf(value: unknown): number {
  const time = typeof value === "string" && value !== "" ? Number(value) : value;
  return typeof time === "number" && Math.abs(time) <= Number.MAX_SAFE_INTEGER ? time : NaN;
}

export function nanosecondsOf(microseconds: number): number {
  return Math.round(microseconds * 1000);
}

/** How many samples go out before timers and signals get a turn. */
export const BATCH: number = 1 << 18;

export function pause(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve));
}
