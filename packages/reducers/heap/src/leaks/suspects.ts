import { checkMemory, EdgeKind } from "@profpipe/core";
import { isPlumbing, skipPlumbing } from "../paths/machinery.js";
import type { History } from "./history.js";

/** A holder, and everything whose growth is attributed to it. The arrays are by dump. */
export interface Suspect {
  readonly holder: History;
  /** The groups of like objects that it holds: its entries, or the links of its chain. */
  readonly members: History[];
  /** Every group that is counted here. */
  readonly parts: History[];
  readonly objects: number[];
  readonly bytes: number[];
}

/** So many new names with like values are entries of a map, however few they are in all. */
const NEW_KEYS = 3;
/** Less growth than this, inside a container, is the difference between one member and another. */
const NOISE = 1.02;

/**
 * Divides the groups among suspects. Growth is attributed where objects multiply: if there is one
 * `connections` in each dump but ever more `connections[*]`, then `connections` gets those
 * and all that they hold. It moves further down only where each member grows in its turn,
 * and faster than the members multiply.
 */
export function findSuspects(histories: readonly History[]): Suspect[] {
  const suspects = new Map<History, Suspect>();
  const suspectAt = (start: History): Suspect => {
    const holder = skipPlumbing(start);
    checkMemory();
    let suspect = suspects.get(holder);
    if (!suspect) suspects.set(holder, (suspect = createSuspect(holder)));
    return suspect;
  };

  /** For members and what they hold: the suspect whose members they are. */
  const containerOf = new Map<History, Suspect>();
  for (const holder of histories) {
    const container = containerOf.get(holder);
    const keys = container ? undefined : newKeysOf(holder);
    for (const child of holder.children.values()) {
      // What the runtime keeps on one member, such as its hidden class, is not a new container.
      const multiplies = container
        ? !child.group.step.internal && growsPerHolder(child, holder)
        : hasManyInstances(child) || keys?.has(child);
      if (multiplies) {
        const suspect = suspectAt(holder);
        suspect.members.push(child);
        containerOf.set(child, suspect);
      } else if (container && !isUniqueToHolder(child, holder)) containerOf.set(child, container);
    }
  }

  for (const history of histories) {
    const container = containerOf.get(history);
    const holder = skipPlumbing(history);
    // A backing store goes with its holder, unless it is a member of another container.
    const staysWithHolder = suspects.has(holder) && containerOf.get(holder) === container;
    const suspect =
      container && !staysWithHolder && !growsInSize(history) ? container : suspectAt(history);
    addPart(suspect, history);
  }
  return [...suspects.values()];
}

export function createSuspect(holder: History): Suspect {
  const [objects, bytes] = [0, 0].map((zero) => holder.bytes.map(() => zero));
  return { holder, members: [], parts: [], objects, bytes };
}

export function addPart(suspect: Suspect, part: History): void {
  suspect.parts.push(part);
  part.bytes.forEach((bytes, dump) => (suspect.bytes[dump] += bytes));
  part.objects.forEach((objects, dump) => (suspect.objects[dump] += objects));
}

/** The last figure less the first. */
export function change(series: readonly number[]): number {
  return series[series.length - 1] - series[0];
}

/** How many more members a suspect has in the last dump than in the first. */
export function newMembers({ members }: Suspect): number {
  return members.reduce((sum, { count }) => sum + change(count), 0);
}

function hasManyInstances({ count, group }: History): boolean {
  const isTransient = group.step.kind === EdgeKind.element && count.includes(0);
  return count.some((each) => each > 1) || (isTransient && group.children.length === 0);
}

/** True for what just one of many holders has, which may be a suspect in its own right. */
function isUniqueToHolder(child: History, holder: History): boolean {
  return (
    !hasManyInstances(child) && !isPlumbing(child.group) && holder.count.some((each) => each > 1)
  );
}

/** True when a container's members hold more and more of these, beyond what their own number explains. */
function growsPerHolder({ count }: History, { count: holders }: History): boolean {
  if (holders[0] === 0 || change(count) < 2) return false;
  const last = count.length - 1;
  if (change(holders) <= 0) return count[last] > count[0] * NOISE;
  const each = (dump: number): number => count[dump] / holders[dump] + 1;
  return each(last) / each(0) > Math.max(NOISE, holders[last] / holders[0]);
}

/** True when objects get larger, such as buffers, and faster than they multiply. */
function growsInSize({ count, bytes }: History): boolean {
  const last = count.length - 1;
  if (count[0] === 0 || count[last] === 0) return false;
  const factor = count[last] / count[0];
  return bytes[last] / bytes[0] / factor > Math.max(2, factor) && change(bytes) > 4096;
}

/** A lasting holder's new fields, if they are alike and of comparable size. */
function newKeysOf({ children, count }: History): Set<History> {
  const byClass = new Map<string, History[]>();
  for (const child of count[0] > 0 ? children.values() : []) {
    const { step } = child.group;
    if (step.kind !== EdgeKind.field || child.count[0] > 0 || change(child.count) === 0) continue;
    const alike = byClass.get(step.class);
    if (alike) alike.push(child);
    else byClass.set(step.class, [child]);
  }
  const areKeys = (alike: readonly History[]): boolean => {
    const total = alike.reduce((sum, { group }) => sum + group.totalBytes, 0);
    return alike.length >= NEW_KEYS && alike.every(({ group }) => group.totalBytes * 2 <= total);
  };
  return new Set([...byClass.values()].filter(areKeys).flat());
}
