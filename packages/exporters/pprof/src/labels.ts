import type { Labels, WeightedStack } from "@profpipe/core";

export type Label = readonly [key: string, value: string | number];

/** What marks the negated samples of a diff's base, as `pprof -diff_base` does. */
export const BASE_LABEL: Label = ["pprof::base", "true"];

/**
 * Each distinct set of labels as pprof can hold it. A key stays numeric only if all its values are
 * whole and not zero, because pprof drops a zero; otherwise all of them become text.
 */
export function labelListsOf(entries: readonly WeightedStack[]): Map<Labels, Label[]> {
  const sets = new Set<Labels>();
  for (const { labels } of entries) sets.add(labels);

  const textual = new Set<string>();
  for (const labels of sets) {
    for (const [key, value] of pairsOf(labels)) {
      if (value === 0 || !Number.isSafeInteger(value)) textual.add(key);
    }
  }
  const convert = ([key, value]: Label): Label => [
    key === BASE_LABEL[0] ? key : key.replace(/^pprof::/, "pprof_"),
    textual.has(key) ? String(value) : value,
  ];
  return new Map(Array.from(sets, (labels) => [labels, pairsOf(labels).map(convert)]));
}

function pairsOf(labels: Labels): Label[] {
  return Object.entries(labels).filter(
    (pair): pair is [string, string | number] => pair[1] !== undefined && pair[1] !== "",
  );
}
