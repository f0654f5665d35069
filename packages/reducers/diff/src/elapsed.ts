import { compareRuns, formatValue, type Stacks } from "@profpipe/core";
import { changeOf, elapsedOf, usualFigures } from "@profpipe/core/internal";
import type { Change } from "./change.js";

/** The change of elapsed time, where it is known of all captures and no filter has picked a part of them. */
export function elapsedChange(before: Stacks, after: Stacks): Change | undefined {
  const [old, now] = usualFigures(elapsedOf(before) ?? [], elapsedOf(after) ?? []);
  if (old.length === 0 || now.length === 0) return undefined;
  const [from, to] = [old, now].map((runs) => runs.reduce((a, b) => a + b) / runs.length);
  if (!after.runs) return changeOf(from, to);
  const { noise, significant } = compareRuns(old, now);
  return { ...changeOf(from, to), noise, significant };
}

export function aboutElapsed({ before, after, ratio, noise, significant }: Change): string {
  const show = (time: number): string => formatValue(time, "nanoseconds");
  const share = ratio === null ? "" : ` (${ratio > 0 ? "+" : ""}${formatValue(ratio, "ratio")})`;
  const verdict =
    noise === undefined
      ? ""
      : `   noise: ±${show(noise)}   verdict: ${significant ? "real" : "noise"}`;
  return `elapsed before: ${show(before)}   after: ${show(after)}${share}${verdict}`;
}
