import type { Origin } from "@profpipe/core";

/**
 * True when each free has the stack and labels of its allocation, and all threads share one order.
 * An origin has no field that says so, so this goes by the format.
 */
export function pairsFrees({ format, ordered }: Origin): boolean {
  return format === "profpipe-log" && ordered;
}
