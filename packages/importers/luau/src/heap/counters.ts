import type { CaptureWriter, Output } from "@profpipe/core";
import { type Dump, NO_CATEGORY } from "./dump.js";
import { categoryName } from "./shapes.js";

/** Records the allocator's own totals, which also cover what no object accounts for. */
export function addCounters(dump: Dump, capture: CaptureWriter, out: Output): void {
  const sums = new Float64Array(256);
  const sizes = dump.sizes;
  const categories = dump.categoryIds;
  for (let object = 0; object < dump.count; object++) {
    if (categories[object] !== NO_CATEGORY) sums[categories[object]] += sizes[object];
  }

  if (dump.allocatorBytes !== undefined) {
    const inObjects = sums.reduce((sum, bytes) => sum + bytes);
    const total = unwrap(dump.allocatorBytes, inObjects);
    capture.counter("allocator_bytes", total);
    if (total !== dump.allocatorBytes) {
      const message = `the allocator's total wrapped at 32 bits: read ${dump.allocatorBytes} as ${total}`;
      out.warn("wrapped-bytes", message);
    }
  }

  const byName = new Map<string, number>();
  for (const [id, { size }] of [...dump.categories].sort(([a], [b]) => a - b)) {
    if (size === undefined) continue;
    const name = categoryName(dump, id);
    byName.set(name, (byName.get(name) ?? 0) + unwrap(size, sums[id] ?? 0));
  }
  for (const [name, bytes] of byName) capture.counter(`allocator_bytes:${name}`, bytes);
}

/** A total is printed as a signed 32-bit number, and is never below the sum of its objects. */
function unwrap(printed: number, inObjects: number): number {
  if (printed >= 0 && inObjects < 2 ** 31) return printed;
  return printed + Math.max(0, Math.ceil((inObjects - printed) / 2 ** 32)) * 2 ** 32;
}
