import type { Metric, Stacks } from "@profpipe/core";

/** One column of values in the file. */
export interface SampleType extends Metric {
  /** Where the metric is in the report. */
  readonly index: number;
}

const ALLOCATION_NAMES = new Map([
  ["count", "alloc_objects"],
  ["bytes", "alloc_space"],
  ["live_count", "inuse_objects"],
  ["live_bytes", "inuse_space"],
]);
const HEAP_NAMES = new Map([
  ["count", "inuse_objects"],
  ["bytes", "inuse_space"],
]);

/**
 * The report's metrics under the names that pprof's users know. Counts come first, and the metric
 * to show comes last, because some readers ignore `default_sample_type`.
 */
export function sampleTypesOf({ metrics, metric, heap }: Stacks): SampleType[] {
  const taken = new Set(metrics.map(({ name }) => name));
  const isMemory = taken.has("bytes") || taken.has("live_bytes");
  const rank = ({ index, unit }: SampleType): number =>
    metrics[index].name === metric ? 2 : Number(unit !== "count");
  return metrics
    .map(({ name, unit }, index) => {
      const familiar = (heap ? HEAP_NAMES : ALLOCATION_NAMES).get(name) ?? name;
      return { name: isMemory && !taken.has(familiar) ? familiar : name, unit, index };
    })
    .sort((a, b) => rank(a) - rank(b));
}

/**
 * The type follows from the metrics alone, because pprof refuses to compare files whose period
 * types differ. The value is 0 unless every input has the same.
 */
export function periodOf({ metrics, origins }: Stacks): Metric & { readonly value: number } {
  const has = (unit: string): boolean => metrics.some((metric) => metric.unit === unit);
  const isMemory = has("bytes") && !has("nanoseconds");
  const type = isMemory ? { name: "space", unit: "bytes" } : { name: "cpu", unit: "nanoseconds" };
  const value = origins.at(0)?.period?.value ?? 0;
  const agreed = origins.every(
    ({ period }) => period?.unit === type.unit && period.value === value,
  );
  return { ...type, value: agreed ? Math.round(value) : 0 };
}
