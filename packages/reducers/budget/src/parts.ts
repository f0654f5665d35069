import { type Capture, capturesOf, sectionName } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import type { Baseline } from "./baseline.js";

/** How many captures a baseline or a run is the sum of. */
export function partsOf(side: Pick<Baseline, "parts" | "runs" | "origins" | "captures">): number {
  const { parts, runs, origins, captures = capturesOf(origins) } = side;
  return parts ?? (runs ? 1 : countOf(captures));
}

/** The sections of one input are one capture, and a store may have summed several into one. */
function countOf(captures: readonly Capture[]): number {
  const bySource = new Map<string, Map<string, number>>();
  for (const { origin, counters } of captures) {
    const sections = cached(bySource, origin.source, () => new Map<string, number>());
    const { captures: summed = 1 } = counters as { captures?: number };
    sections.set(sectionName(origin), (sections.get(sectionName(origin)) ?? 0) + summed);
  }
  const counts = [...bySource.values()].map((sections) =>
    [...sections.values()].reduce((most, count) => Math.max(most, count)),
  );
  return counts.reduce((sum, count) => sum + count, 0) || 1;
}
