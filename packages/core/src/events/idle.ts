import type { EventBase } from "./event.js";

/**
 * True for a sample of a thread that was waiting: its `state` is `idle` or `sleeping`. Formats
 * without labels, such as folded stacks, keep only the frame `(idle)`.
 */
export function isIdle({ labels: { state }, stack }: Pick<EventBase, "labels" | "stack">): boolean {
  if (state === undefined) return stack?.frame.func.name === "(idle)";
  return state === "idle" || state === "sleeping";
}
