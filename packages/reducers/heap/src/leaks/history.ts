import { checkMemory, EdgeKind } from "@profpipe/core";
import type { PathGroup } from "../paths/groups.js";
import { isPlumbing, skipPlumbing } from "../paths/machinery.js";
import { parseTitle, type Step } from "../paths/step.js";
import type { Outline } from "./survey.js";

/** One group of like paths through a series of dumps. The arrays have a figure for each dump. */
export interface History {
  readonly holder: History | undefined;
  readonly children: Map<string, History>;
  /** The group in the latest dump that has it. */
  readonly group: PathGroup;
  /** How many objects are at this very path. */
  readonly count: number[];
  /** Those objects, and what they hold in groups too small to stand alone. */
  readonly objects: number[];
  readonly bytes: number[];
  /** The object's id, where there is only one. */
  readonly ids: (string | undefined)[];
}

/**
 * Lines up the path groups of several dumps, each given holders first. The result lists holders
 * first too, and begins with the histories of the last dump's groups, in their order.
 */
export function alignDumps(dumps: readonly Outline[]): History[] {
  const histories: History[] = [];
  const create = (holder: History | undefined, group: PathGroup): History => {
    const [count, objects, bytes] = [0, 0, 0].map((zero) => dumps.map(() => zero));
    const history = { holder, children: new Map(), group, count, objects, bytes, ids: [] };
    holder?.children.set(keyOf(group.step), history);
    histories.push(history);
    return history;
  };
  const last = dumps.length - 1;
  for (const group of dumps[last].groups) {
    record(create(group.holder && histories[group.holder.index], group), group, last, dumps[last]);
  }
  for (let dump = last - 1; dump >= 0; dump--)
    alignEarlierDump(histories, dumps[dump], dump, create);
  return histories;
}

/** A group whose holder has found its history. */
interface Placement {
  readonly group: PathGroup;
  readonly holder: History;
}

function alignEarlierDump(
  histories: readonly History[],
  outline: Outline,
  dump: number,
  create: (holder: History, group: PathGroup) => History,
): void {
  const unmatched: Placement[] = [];
  const place = (start: PathGroup, at: History): void => {
    const pending = [{ group: start, history: at }];
    for (let next = pending.pop(); next; next = pending.pop()) {
      record(next.history, next.group, dump, outline);
      for (const group of next.group.children) {
        const history = successorOf(group, next.history);
        if (history) pending.push({ group, history });
        else unmatched.push({ group, holder: next.history });
      }
    }
  };
  place(outline.groups[0], histories[0]);

  // The shortest path to something can change while the thing does not: a variable is reached
  // through another closure, a key is renamed. Its new path must not pass for growth.
  const newHistories = new NewHistories(histories, dump);
  while (unmatched.length > 0) {
    const wave = unmatched.splice(0).sort((a, b) => b.group.totalBytes - a.group.totalBytes);
    for (const { group, holder } of wave) {
      place(
        group,
        successorOf(group, holder) ?? newHistories.match(group, holder) ?? create(holder, group),
      );
    }
  }
}

function successorOf({ step }: PathGroup, holder: History): History | undefined {
  const same = holder.children.get(keyOf(step));
  if (same || step.kind !== EdgeKind.field) return same;
  // A map with few keys looks like a record until it has grown.
  return holder.children.get(keyOf({ ...step, kind: EdgeKind.element, name: "" }));
}

function record(history: History, group: PathGroup, dump: number, { ids }: Outline): void {
  checkMemory(4);
  history.ids[dump] = ids[group.index];
  history.count[dump] += group.count;
  history.objects[dump] += group.totalCount;
  history.bytes[dump] += group.totalBytes;
  for (const child of group.children) {
    history.objects[dump] -= child.totalCount;
    history.bytes[dump] -= child.totalBytes;
  }
}

/** How many similar groups are compared. Only tiny groups come in greater numbers. */
const MOST_CANDIDATES = 32;

/** The histories that have no group yet in a dump, by their signatures. */
class NewHistories {
  readonly #dump: number;
  /** Largest last. */
  readonly #bySignature = new Map<string, History[]>();

  constructor(histories: readonly History[], dump: number) {
    this.#dump = dump;
    const newHistories = histories.filter(({ holder, count }) => holder && count[dump] === 0);
    for (const history of newHistories.sort((a, b) => a.group.totalBytes - b.group.totalBytes)) {
      checkMemory(2);
      for (const signature of signaturesOf(history.group)) {
        const alike = this.#bySignature.get(signature);
        if (alike) alike.push(history);
        else this.#bySignature.set(signature, [history]);
      }
    }
  }

  /** The one that a group has most likely become: of the same name, or a sibling, or the same size. */
  match(group: PathGroup, holder: History): History | undefined {
    const [named, nameless] = signaturesOf(group);
    const hasName = group.step.kind !== EdgeKind.element;
    const mayBe = (other: History): boolean => !this.#wasAddedElsewhere(other, holder);
    return (
      this.#closest(named, group, (other, ratio) => (hasName || ratio < 2) && mayBe(other)) ??
      this.#closest(
        nameless,
        group,
        (other, ratio) => (other.holder === holder || ratio === 1) && mayBe(other),
      )
    );
  }

  /** True for new entries of another container that was there all along, and for what they each hold. */
  #wasAddedElsewhere(other: History, holder: History): boolean {
    let top = other;
    while (other.group.count > 1 && top.holder?.count[this.#dump] === 0) top = top.holder;
    const { group, holder: own } = top;
    const isEntry = ({ step }: PathGroup): boolean => step.kind === EdgeKind.element;
    if (!own || !(isEntry(group) || (isPlumbing(group) && group.children.some(isEntry))))
      return false;
    const container = skipPlumbing(own);
    const id = container.ids[this.#dump];
    return (
      container !== skipPlumbing(holder) &&
      id !== undefined &&
      id === container.ids[container.count.length - 1]
    );
  }

  #closest(
    signature: string,
    group: PathGroup,
    fits: (other: History, ratio: number) => boolean,
  ): History | undefined {
    const alike = this.#bySignature.get(signature) ?? [];
    const isFree = (other: History): boolean => other.count[this.#dump] === 0;
    while (alike.length > 0 && !isFree(alike[alike.length - 1])) alike.pop();
    let best: History | undefined;
    let bestRatio = Infinity;
    for (const other of alike.slice(-MOST_CANDIDATES)) {
      const sizes = [other.group.totalBytes + 1, group.totalBytes + 1];
      const ratio = Math.max(...sizes) / Math.min(...sizes);
      if (ratio < bestRatio && isFree(other) && fits(other, ratio))
        [best, bestRatio] = [other, ratio];
    }
    return best;
  }
}

/** A group's class and what it mostly holds, with and without its own name. */
function signaturesOf({ step, children }: PathGroup): [string, string] {
  let heaviest: PathGroup | undefined;
  for (const child of children)
    if (child.totalBytes > (heaviest?.totalBytes ?? -1)) heaviest = child;
  const parts = [
    step.class,
    parseTitle(step.title).name,
    heaviest?.step.name,
    heaviest?.step.class,
  ];
  return [JSON.stringify([step.kind, step.name, ...parts]), JSON.stringify(parts)];
}

function keyOf(step: Step): string {
  return JSON.stringify([step.kind, step.name, step.class, step.title, step.internal]);
}
