import { nameOf } from "../objects.js";
import { isPlumbing } from "../paths/machinery.js";
import { targetText } from "../paths/step.js";
import type { Explanation } from "../why/one-object.js";
import type { History } from "./history.js";
import type { Survey } from "./survey.js";
import { change, type Suspect } from "./suspects.js";

/** One of the objects that a holder has more and more of. */
export interface LeakExample {
  /** In the last dump. */
  readonly id: string;
  readonly name: string;
  /** How many more there are at its path than in the first dump. */
  readonly count: number;
  /** With `explain`: why it is alive. */
  readonly why?: Explanation;
}

const MOST_EXAMPLES = 3;

/** For each suspect, an object of each kind that multiplies under it, those that hold the most first. */
export function findExamples(
  { heap, groups: { all, groupOf } }: Survey,
  suspects: readonly Suspect[],
): LeakExample[][] {
  const weightOf = ({ count, group }: History): number =>
    (change(count) * group.totalBytes) / group.count;
  const kinds = suspects.map(({ parts }) => {
    const growing = parts
      .filter(({ count, group }) => all[group.index] === group && change(count) > 0)
      .filter(({ group }) => !group.step.internal && (group.step.title || !isPlumbing(group)))
      .sort((a, b) => weightOf(a) - weightOf(b));
    const heaviest = new Map(growing.map((part) => [targetText(part.group.step), part]));
    return [...heaviest.values()].sort((a, b) => weightOf(b) - weightOf(a)).slice(0, MOST_EXAMPLES);
  });

  // Where ids are serial numbers, the highest is the newest, and so is not one that was always there.
  const isWanted = new Uint8Array(all.length);
  for (const { group } of kinds.flat()) isWanted[group.index] = 1;
  const newest = new Map<number, { object: number; id: string }>();
  for (let object = 0; object < heap.count; object++) {
    if (groupOf[object] < 0 || !isWanted[groupOf[object]]) continue;
    const [id, known = ""] = [heap.id(object), newest.get(groupOf[object])?.id];
    if (id.length > known.length || (id.length === known.length && id > known))
      newest.set(groupOf[object], { object, id });
  }
  return kinds.map((parts) =>
    parts.flatMap(({ group, count }) => {
      const found = newest.get(group.index);
      return found ? { id: found.id, name: nameOf(heap, found.object), count: change(count) } : [];
    }),
  );
}
