import { setTimeout as sleep } from "node:timers/promises";

export const POLL_MS = 50;

/** Waits for what /proc gives no event for. It is false if the time ran out. */
export async function until(
  isDone: () => boolean | Promise<boolean>,
  patienceMs: number,
): Promise<boolean> {
  const deadline = performance.now() + patienceMs;
  while (!(await isDone())) {
    if (performance.now() >= deadline) return false;
    await sleep(POLL_MS);
  }
  return true;
}
