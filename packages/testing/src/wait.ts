/** What {@link within} gives when the time runs out. */
export const HUNG: unique symbol = Symbol("hung");

export const DEFAULT_TIMEOUT = 20_000;

export async function within<T>(milliseconds: number, work: Promise<T>): Promise<T | typeof HUNG> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const timeout = new Promise<typeof HUNG>((resolve) => {
    timer = setTimeout(resolve, milliseconds, HUNG);
  });
  try {
    return await Promise.race([work, timeout]);
  } finally {
    clearTimeout(timer);
  }
}

/** Lets everything run that was ready to. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve));
}
