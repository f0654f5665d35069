import type { Allocation, Importer } from "@profpipe/core";
import { zigEvents } from "./events.js";
import { zigLeaks, type ZigLeaksOptions } from "./leaks.js";
import { zigReport } from "./report.js";

export { zigAllocator } from "./allocator.js";
export { zigEvents, zigLeaks, type ZigLeaksOptions, zigReport };

/** Every Zig format, for `read` to choose from by content. */
export function zig(): Importer<Allocation>[] {
  return [zigReport(), zigEvents(), zigLeaks()];
}
