// Makes each side of a diff stand for its program: with its rests, and for runs as `check` sees it.
import { formatValue, isIdle, type Stacks } from "@profpipe/core";
import {
  explainRest,
  hasWholeCount,
  isTime,
  largeRests,
  restsOf,
  withoutOutliers,
  withRests,
} from "@profpipe/core/internal";

type Sides = readonly [before: Stacks, after: Stacks];

/** @param labels - Those that make rows. */
export function programSides(
  sides: Sides,
  labels: readonly string[],
  {
    asRecorded,
    includeIdle = labels.includes("state"),
  }: { asRecorded?: boolean; includeIdle?: boolean },
): { sides: Stacks[]; notes: string[] } {
  const hasRuns = sides.some(({ runs }) => runs);
  const idle = sides.map((side) =>
    hasRuns && !includeIdle && !asRecorded ? idleWeightOf(side) : 0,
  );
  const isBusyOnly = idle.some(Boolean) && sides.every(hasBusyTime);
  const large = [...new Set(sides.flatMap(largeRests).map(({ name }) => name))];
  // A total must not be compared with a sample.
  const areAlike = sides.every(({ accounts = [] }) =>
    accounts.every(({ isWhole, isCounted }) => isWhole && isCounted),
  );

  const wholes = sides.map((side) => {
    const busy = isBusyOnly
      ? { ...side, entries: side.entries.filter((each) => !isIdle(each)) }
      : side;
    const whole = areAlike ? withRests(busy, { labels, names: hasRuns ? undefined : large }) : busy;
    return { ...whole, notes: [] };
  });
  const shown = asRecorded ? wholes : withoutOutliers(wholes[0], wholes[1]);
  const notes = [
    ...(isBusyOnly ? [idleNote(idle, sides[1])] : []),
    ...large.map((name) => (areAlike ? explainRest({ name }) : notCompared(name, sides))),
    ...shown.flatMap((side) => side.notes ?? []),
  ];
  return { sides: shown, notes };
}

/** Without a busy sample, only the runtime's count can say that the busy time was about none. */
function hasBusyTime(side: Stacks): boolean {
  return !side.entries.every(isIdle) || hasWholeCount([side]);
}

function idleWeightOf({ entries, metrics, metric }: Stacks): number {
  const column = metrics.findIndex(({ name }) => name === metric);
  if (column < 0 || !isTime(metrics[column])) return 0;
  return entries.filter(isIdle).reduce((sum, { values }) => sum + values[column], 0);
}

function idleNote([before, after]: readonly number[], side: Stacks): string {
  return `Only busy time counts. Left out as idle: ${show(before, side)} before and ${show(after, side)} after.`;
}

function notCompared(name: string, sides: Sides): string {
  const [before, after] = sides.map((side) => {
    if (!side.accounts?.every(({ isCounted }) => isCounted)) return "an unknown amount";
    const weights = restsOf(side).filter((rest) => rest.name === name);
    return show(weights.at(0)?.weight ?? 0, side);
  });
  return `Not in this report: ${before} before and ${after} after. ${explainRest({ name })}`;
}

function show(weight: number, { metrics, metric }: Stacks): string {
  return formatValue(weight, metrics.find(({ name }) => name === metric)?.unit ?? "count");
}
