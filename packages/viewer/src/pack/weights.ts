import type { Metric, Stacks } from "@profpipe/core";
import type { Sparse } from "@profpipe/core/internal";

/** A figure of each entry, by its index. */
export type Measure = (entry: number) => number;

export interface PartWeights {
  readonly side: number;
  readonly values: readonly Measure[];
  readonly variances?: Measure;
}

/** What a diff knows of each side's noise. */
interface Spread {
  readonly variances: Float64Array;
  readonly runs?: readonly Sparse[];
}

/** The parts of some stacks. Runs are known in only one metric, so a diff of runs has no other. */
export function partsOf(stacks: Stacks): { metrics: readonly Metric[]; parts: PartWeights[] } {
  const { entries, metrics, metric } = stacks;
  const after = metrics.map(
    (_, i): Measure =>
      (entry) =>
        entries[entry].values[i],
  );
  if (!stacks.diff) return { metrics, parts: [{ side: 0, values: after }] };

  const before = metrics.map(
    (_, i): Measure =>
      (entry) =>
        entries[entry].before?.[i] ?? 0,
  );
  const { spread } = stacks as { spread?: Record<"before" | "after", Spread> };
  const parts = [spread?.before, spread?.after].flatMap((noise, side): PartWeights[] => {
    const variances: Measure | undefined = noise && ((entry) => noise.variances[entry]);
    const runs = noise?.runs?.map(({ indices, values }): Measure[] => {
      const weights = new Map(indices.map((entry, i) => [entry, values[i]]));
      return [(entry) => weights.get(entry) ?? 0];
    });
    return (runs ?? [side === 0 ? before : after]).map((values) => ({ side, values, variances }));
  });
  return {
    metrics: spread?.after.runs ? metrics.filter(({ name }) => name === metric) : metrics,
    parts,
  };
}
