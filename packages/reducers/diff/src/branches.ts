import {
  createRowIndex,
  type Frame,
  framesOf,
  type Grouping,
  type Labels,
  PairIndex,
  perFrame,
  perPrefix,
  type Place,
  placeOf,
  placeOfLabels,
  type Stack,
} from "@profpipe/core";
import { Tally } from "./change.js";
import type { Diff } from "./diff-stacks.js";

/** A node of the call tree of both runs. */
export interface Branch {
  readonly parent: Branch | undefined;
  readonly place: Place;
  /** Equal for the branches that a flat table shows as one row. Below 0 for a label's value. */
  readonly row: number;
  /** Its position in the list of all branches, which has parents before their children. */
  readonly index: number;
  readonly children: Branch[];
  readonly self: Tally;
  readonly total: Tally;
}

/** The whole tree, root first: a level for each label, and below those the frames, if asked for. */
export function branchesOf(diff: Diff, { frames, labels }: Grouping, inverted: boolean): Branch[] {
  const branches: Branch[] = [];
  const indices = new PairIndex();
  function branch(parent: Branch | undefined, row: number, place: Place): Branch {
    const index = indices.intern(parent?.index ?? -1, row);
    if (index === branches.length) {
      const [self, total] = [new Tally(), new Tally()];
      branches.push({ parent, place, row, index, children: [], self, total });
      parent?.children.push(branches[index]);
    }
    return branches[index];
  }

  const root = branch(undefined, -1, { name: "(all)", file: "", line: 0 });
  const labelRows = new Map<string, number>();
  const groupOf = (values: Labels): Branch =>
    labels.reduce((parent, key) => {
      const value = JSON.stringify(values[key] ?? null);
      const row = labelRows.get(value) ?? -2 - labelRows.size;
      labelRows.set(value, row);
      return branch(parent, row, placeOfLabels(values, [key]));
    }, root);

  const rowOf = createRowIndex(frames ?? "function");
  const framePlace = perFrame((frame) => placeOf(frame, frames ?? "function"));
  const call = (parent: Branch, frame: Frame): Branch =>
    branch(parent, rowOf(frame), framePlace(frame));
  function pathFinder(top: Branch): (stack: Stack) => Branch {
    if (!frames) return () => top;
    // Its memory follows all the stacks, which one group can afford but a thousand cannot.
    if (top === root && !inverted)
      return perPrefix(top, (parent, { frame }) => call(parent, frame));
    return (stack) => {
      const path = framesOf(stack);
      return (inverted ? path.reverse() : path).reduce(call, top);
    };
  }

  const column = diff.metrics.findIndex(({ name }) => name === diff.metric);
  const finders = new Map<Labels, (stack: Stack) => Branch>();
  const fromRoot = pathFinder(root);
  for (const { stack, labels: values, before, values: after } of diff.entries) {
    let find = labels.length === 0 ? fromRoot : finders.get(values);
    if (!find) finders.set(values, (find = pathFinder(groupOf(values))));
    find(stack).self.add({
      before: before[column],
      after: after[column],
      wasSeen: before.some(Boolean),
      isSeen: after.some(Boolean),
    });
  }

  for (let i = branches.length - 1; i >= 0; i--) {
    const { parent, self, total } = branches[i];
    total.add(self);
    parent?.total.add(total);
  }
  return branches;
}
