// Says of each group of waits what only the whole recording can: its share of those without a stack,
// whether it holds anything up, and whether its calls follow each other.
import type { Labels } from "@profpipe/core";
import { groupBy, IN_SERIES, SIDE_BY_SIDE, waitMetrics } from "@profpipe/core/internal";
import { Flag, type Site } from "../waits/protocol.js";
import type { WaitGroup } from "./thread-waits.js";

export interface JudgedWaits {
  readonly group: WaitGroup;
  /** What to multiply its figures by. */
  readonly scale: number;
  readonly metric: string;
  readonly labels: Labels;
}

export interface Setting {
  /** How long the thread was recorded. */
  readonly lifeMs: number;
  readonly isServing: boolean;
  /** The stacks that are still waiting for a timer. */
  readonly sleepers: readonly WaitGroup["sites"][];
  readonly hasOwnWaits: boolean;
  /** True if the program is in other threads, and this one only starts or serves them. */
  readonly isHelper: boolean;
  /** True if a later process is recorded, whose own waits say more than the wait for it. */
  readonly hasChildren: boolean;
}

const FEWEST_IN_SERIES = 3;

export function judgeWaits(groups: readonly WaitGroup[], setting: Setting): JudgedWaits[] {
  const scales = scalesOf(groups.filter((group) => !isStartUp(group, setting)));
  const isBackground = backgroundTest(scales, setting);
  // A loop that nobody awaits has its caller only in the first round.
  const depthOne = new Set([...scales.keys()].map((group) => ownPlaceOf(group, 2)));
  const callOf = (group: WaitGroup): string =>
    ownPlaceOf(group, depthOne.has(ownPlaceOf(group, 1)) ? 1 : 2);
  const byCall = groupBy([...scales.keys()], (group) => `${group.kind} ${callOf(group)}`);
  return [...byCall.values()].flatMap((alike) => {
    const order = orderOf(alike.filter((group) => !isBackground(group)));
    return alike.map((group): JudgedWaits => {
      const scale = scales.get(group) as number;
      const unplaced = group.sites ? undefined : "waits without a stack";
      if (group.flags & Flag.isBlock)
        return { group, scale, metric: waitMetrics.blocked.name, labels: { unplaced } };
      const labels = { waits_for: group.kind, unplaced };
      return isBackground(group)
        ? { group, scale, metric: waitMetrics.background.name, labels }
        : { group, scale, metric: waitMetrics.wait.name, labels: { ...labels, order } };
    });
  });
}

/** Loading modules takes long, and is no fault of the code that blocks. */
function isStartUp({ flags, sites = [] }: WaitGroup, { isServing }: Setting): boolean {
  if (!(flags & Flag.isBlock) || flags & Flag.inRequest) return false;
  const isLoading = sites.some(({ url }) => url.startsWith("node:internal/modules/"));
  return isServing || isLoading || !sites.some(({ isOwn }) => isOwn);
}

/** Waits without a stack go to the like ones that were sampled, and stay apart if there are none. */
function scalesOf(groups: readonly WaitGroup[]): Map<WaitGroup, number> {
  const scales = new Map<WaitGroup, number>();
  for (const alike of groupBy(groups, ({ likeness }) => likeness).values()) {
    const unplacedMs = sum(alike, ({ sites, ms }) => (sites ? 0 : ms));
    const spareMs = sum(alike, (group) => (group.sites ? group.spareMs : 0));
    for (const group of alike) {
      if (spareMs === 0) scales.set(group, 1);
      else if (group.sites)
        scales.set(group, 1 + (unplacedMs * group.spareMs) / spareMs / group.ms);
    }
  }
  return scales;
}

/** A loop that sleeps is told from a script that does by what else goes on meanwhile. */
function backgroundTest(
  scales: ReadonlyMap<WaitGroup, number>,
  setting: Setting,
): (group: WaitGroup) => boolean {
  const { lifeMs, isServing, sleepers } = setting;
  const msOf = (group: WaitGroup): number => group.ms * (scales.get(group) as number);
  const waits = [...scales.keys()].filter(
    (group) => !(group.flags & Flag.isBlock) && !isSurelyBackground(group, setting),
  );
  const unasked = waits.filter(({ flags, sites }) => sites && !(flags & Flag.inRequest));
  const asleep = new Set(sleepers.map((sites) => ownPlaceOf({ sites }, 1)));

  function isConstant(line: readonly WaitGroup[]): boolean {
    const [{ kind, flags }] = line;
    const [share, calls] = [sum(line, msOf) / lifeMs, sum(line, (group) => group.calls)];
    const isCallback = (flags & Flag.isCallback) !== 0;
    if (kind !== "timer") return isServing && share >= 0.5 && kind !== "socket" && calls === 1;
    if (isServing && (isCallback || asleep.has(ownPlaceOf(line[0], 1)))) return true;
    if (calls >= 3 && !isCallback && isAwaited(line)) return false;
    return isServing ? share >= 0.5 : share >= 0.7 && share < 1.1 && (calls >= 3 || isCallback);
  }

  /** A loop in the background is the outermost function of its stacks, and is in no others. */
  function isAwaited(line: readonly WaitGroup[]): boolean {
    const { sites } = line.reduce((a, b) => (b.ms > a.ms ? b : a));
    const root = functionOf(sites?.findLast(({ isOwn }) => isOwn));
    const beside = waits.filter(
      (group) => !line.includes(group) && group.sites?.some((site) => functionOf(site) === root),
    );
    return root.endsWith(":1,1") || sum(beside, msOf) >= 0.5 * lifeMs;
  }

  const lines = groupBy(unasked, (group) => `${group.kind} ${ownPlaceOf(group, 1)}`);
  const constant = new Set([...lines.values()].filter(isConstant).flat());
  const others = waits.filter((group) => !constant.has(group));
  const hasOtherWork = isServing || sum(others, msOf) >= 0.5 * lifeMs;
  return (group) => isSurelyBackground(group, setting) || (hasOtherWork && constant.has(group));
}

function isSurelyBackground(
  group: WaitGroup,
  { isServing, hasOwnWaits, isHelper, hasChildren }: Setting,
): boolean {
  const { sites, flags, kind } = group;
  if (flags & Flag.isBackground) return true;
  if (!sites) return false;
  // Node.js watches promises that no program waits for, such as that of a stream's end.
  const isNodes = sites.every(({ url }) => url.startsWith("node:"));
  if (isNodes && (kind === "timer" || !(flags & Flag.isCallback))) return true;
  const isLoading = (part: string): boolean =>
    sites.some(({ url }) => url.startsWith(`node:internal/${part}`));
  if (isLoading("bootstrap/realm")) return true;
  if (flags & Flag.inRequest || ownPlaceOf(group, 1) !== "") return false;
  const isLaunching = hasChildren && kind === "child process";
  return isServing || isHelper || isLaunching || (hasOwnWaits && isLoading("modules/"));
}

/** A module's top level begins at 1,1. */
function functionOf(site: Site | undefined): string {
  return site ? `${site.url}:${site.start.join()}` : "";
}

function orderOf(groups: readonly WaitGroup[]): string | undefined {
  if (groups.some((group) => ownPlaceOf(group, 1) === "")) return undefined;
  const calls = sum(groups, (group) => group.calls);
  const isLong = groups.some(({ longestSeries }) => longestSeries >= FEWEST_IN_SERIES);
  const following = sum(groups, (group) => group.following);
  if (calls < 2) return undefined;
  if (isLong && 2 * following >= calls) return IN_SERIES;
  return 3 * sum(groups, ({ beside }) => beside) >= calls ? SIDE_BY_SIDE : undefined;
}

/** The innermost lines of the user's code. */
export function ownPlaceOf({ sites = [] }: Pick<WaitGroup, "sites">, depth: number): string {
  const own = sites.filter(({ isOwn }) => isOwn).slice(0, depth);
  return own
    .map(({ url, line, column }, i) => `${url}:${line}:${i === 0 ? column : ""}`)
    .join("\n");
}

function sum(groups: readonly WaitGroup[], figureOf: (group: WaitGroup) => number): number {
  return groups.reduce((total, group) => total + figureOf(group), 0);
}
