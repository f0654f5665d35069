// Source maps change names, but no weight. So they are a condition only where names decide.
import { ProfpipeError } from "@profpipe/core";
import { mapUseOf } from "@profpipe/core/internal";
import type { Baseline } from "./baseline.js";
import { dependsOnNames, MAPPED } from "./scope.js";

/** Refuses to compare mapped names with unmapped ones. The other conditions must be the same. */
export function checkMapping(before: Baseline, after: Baseline, eachRow: boolean = false): void {
  const [old, now] = [before, after].map(({ conditions }) => conditions.includes(MAPPED));
  if (old === now || !(eachRow || dependsOnNames(after.conditions))) return;
  // Nothing can hide in a baseline without rows.
  if (before.sections.every(({ rows }) => rows.length === 0)) return;
  if (now ? hasOriginalNames(before, after) : hasOriginalNames(after, before)) return;
  const reason = now
    ? `the baseline ${before.source} was read without source maps, but ${after.source} with them`
    : `the baseline ${before.source} was read with source maps, but ${after.source} without any`;
  throw new ProfpipeError("incompatible", reason, {
    hint: (spell) =>
      now
        ? `Give ${spell("sourceMaps", false)}, or save the baseline again.`
        : `Leave out ${spell("sourceMaps", false)}, say where the maps are (${spell("sourceRoot")}), or save the baseline again.`,
  });
}

/** True for a side that needed no map: it was mapped when it was recorded, stored or converted. */
function hasOriginalNames(side: Baseline, mapped: Baseline): boolean {
  if (side.origins.some((origin) => mapUseOf(origin)?.wasMapped)) return true;
  const [own, others] = [side, mapped].map(
    ({ sections }) => new Set(sections.flatMap(({ rows }) => rows.map(({ file }) => file))),
  );
  const originals = mapped.origins.flatMap((origin) => [...(mapUseOf(origin)?.originals ?? [])]);
  // A row's path may have lost its prefix.
  return [...own].some(
    (file) => file && others.has(file) && originals.some((each) => each.endsWith(file)),
  );
}
