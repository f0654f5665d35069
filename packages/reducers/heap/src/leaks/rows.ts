import { several } from "../objects.js";
import type { PathGroup } from "../paths/groups.js";
import { isPlumbing } from "../paths/machinery.js";
import { pathText, targetText } from "../paths/step.js";
import type { AllocatedAt } from "../sites/allocated-at.js";
import type { Explanation } from "../why/one-object.js";
import { findBulk } from "./bulk.js";
import type { LeakExample } from "./examples.js";
import type { History } from "./history.js";
import { type Trend, trendOf } from "./ranking.js";
import type { Rest } from "./resident.js";
import type { Gain, Leak } from "./select-leaks.js";
import { keepsSlicedStrings } from "./slices.js";
import type { Survey } from "./survey.js";
import { change, type Suspect } from "./suspects.js";

/** A holder that grows. */
export interface LeakRow {
  /** A shortest strong path to it. */
  readonly path: string;
  /** Its id in the last dump or, of several with like paths, that of one. The roots have none. */
  readonly id?: string;
  /** How many holders have that path, if there are several. */
  readonly holders?: number;
  /** With `explain`: why the holder is alive. */
  readonly why?: Explanation;
  /** Its class. */
  readonly name: string;
  /** How many more objects and bytes it holds in the last dump than in the first. */
  readonly count: number;
  readonly bytes: number;
  /** The bytes that it holds in each dump. */
  readonly sizes: readonly number[];
  readonly trend: Trend;
  /** What it gained, such as `150 × Visitor`; empty if it only got larger. */
  readonly gained: string;
  /** The functions that the new entries refer to, such as the callback of timers. */
  readonly callbacks: readonly string[];
  readonly examples: readonly LeakExample[];
  /** The deepest path under which more than half of the growth lies. */
  readonly through: string;
  /** That path or, if the growth divides there, each branch with a tenth of it or more. */
  readonly parts: readonly LeakPart[];
  /** The paths of others that refer to most of what it gained, and would keep it alive too. */
  readonly alsoHeldBy: readonly string[];
  /** If the last dump tells: the lines that made the growth, largest first. */
  readonly allocatedAt?: readonly AllocatedAt[];
  /** The first of those as text, unless far more of the growth has no known line. */
  readonly site?: string;
  /** True when most of the growth is in strings of which it holds only slices. */
  readonly keepsSliced?: boolean;
  /** True for resident memory that no holder has, such as `(outside the JavaScript heap)`. */
  readonly rest?: boolean;
}

/** Some of a holder's growth: all that lies at a path and beyond. */
export interface LeakPart {
  readonly path: string;
  readonly bytes: number;
}

export function restRow(rest: Rest): LeakRow {
  const { name, bytes } = rest;
  return {
    ...{ path: name, name, rest: true, count: 0, bytes: change(bytes), sizes: bytes },
    ...{
      trend: trendOf(rest),
      gained: "",
      callbacks: [],
      examples: [],
      through: name,
      parts: [],
      alsoHeldBy: [],
    },
  };
}

export function rowOf(
  { suspect, coHolders, gainOf }: Leak,
  callbacks: readonly string[],
  examples: readonly LeakExample[],
): LeakRow {
  const { holder, objects, bytes } = suspect;
  const { trunk, branches } = findBulk(suspect);
  return {
    path: textOf(holder.group),
    name: holder.group.step.class,
    count: change(objects),
    bytes: change(bytes),
    sizes: bytes,
    trend: trendOf(suspect),
    gained: gainText(suspect, gainOf),
    callbacks,
    examples,
    through: textOf(trunk.history.group),
    parts: branches.map((each) => ({ path: textOf(each.history.group), bytes: each.bytes })),
    alsoHeldBy: coHolders.map(textOf),
    ...(keepsSlicedStrings(suspect) && { keepsSliced: true }),
  };
}

export function sitesIn(
  allocatedAt: readonly AllocatedAt[] | undefined,
  growth: number,
): Pick<LeakRow, "allocatedAt" | "site"> {
  const first = allocatedAt?.at(0);
  const unknown = allocatedAt?.reduce((rest, { bytes }) => rest - bytes, growth) ?? 0;
  if (!first || first.bytes < unknown / 2) return allocatedAt ? { allocatedAt, site: "" } : {};
  const { name, file = "", line = 0, inferred } = first;
  const place = file.replace(/^(?!node:).*[/\\](?!index\.)/, "") + (line > 0 ? `:${line}` : "");
  const site = (name || "(anonymous)") + (place && ` (${place})`) + (inferred ? ", inferred" : "");
  return { allocatedAt, site };
}

export function idIn({ heap, groups }: Survey, group: PathGroup): Pick<LeakRow, "id" | "holders"> {
  const object = groups.all[group.index] === group ? groups.groupOf.indexOf(group.index) : -1;
  return object < 0
    ? {}
    : { id: heap.id(object), ...(group.count > 1 && { holders: group.count }) };
}

function gainText({ members, parts }: Suspect, gainOf: Gain): string {
  const weightOf = (history: History): number =>
    (gainOf(history) * history.group.totalBytes) / history.group.count;
  const heaviest = most(members, weightOf);
  // Of a page that fills up, the elements say more than the layout boxes on the way to them.
  const isNameless = heaviest && isPlumbing(heaviest.group) && heaviest.group.step.title === "";
  const named = isNameless
    ? parts.filter(({ group }) => isPlumbing(group) && group.step.title)
    : [];
  const instead = most(named, weightOf);
  const gained = instead ?? heaviest;
  if (!gained) return "";
  const what = targetText(gained.group.step);
  const alike = (instead ? named : members).filter(({ group }) => targetText(group.step) === what);
  const fresh = alike.reduce((sum, each) => sum + gainOf(each), 0);
  const net = alike.reduce((sum, { count }) => sum + change(count), 0);
  // A few old objects move between the holder's own paths, which makes `fresh` too low.
  const more = fresh * 2 >= net ? net : fresh;
  return more > 0 ? several(more, what) : "";
}

function textOf({ holder, spelling, step }: PathGroup): string {
  const isTop = !holder || (!holder.holder && spelling.text === "" && step.internal);
  return isTop ? "(roots)" : pathText(spelling, step);
}

function most(
  histories: readonly History[],
  score: (history: History) => number,
): History | undefined {
  return histories.reduce<History | undefined>(
    (best, each) => (score(each) > (best ? score(best) : 0) ? each : best),
    undefined,
  );
}
