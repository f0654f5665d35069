import type { Allocation, Origin, Stack } from "@profpipe/core";

type Total = { -readonly [Key in keyof Allocation]: Allocation[Key] } & { calls: number };

/** Adds up the events that have the same action, type, size and stack. */
export class Totals {
  readonly #byType = new Map<string | undefined, Map<Stack, Total[]>>();

  add(event: Allocation): void {
    const { action, type, stack, bytesEach } = event;
    let byStack = this.#byType.get(type);
    if (!byStack) this.#byType.set(type, (byStack = new Map<Stack, Total[]>()));
    let totals = byStack.get(stack);
    if (!totals) byStack.set(stack, (totals = []));
    const total = totals.find((each) => each.action === action && each.bytesEach === bytesEach);
    if (total) {
      total.calls++;
      total.count += event.count;
      total.bytes += event.bytes;
    } else {
      totals.push({ ...event, calls: 1 });
    }
  }

  /** Copies, as events of `origin`: allocations and then frees, each with the largest first. */
  sorted(key: "count" | "bytes", origin: Origin): Allocation[] {
    return [...this.#byType.values()]
      .flatMap((byStack) => [...byStack.values()].flat())
      .map((total) => ({ ...total, origin }))
      .sort((a, b) => +(a.action === "free") - +(b.action === "free") || b[key] - a[key]);
  }
}
