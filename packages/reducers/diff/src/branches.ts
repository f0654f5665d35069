import {
  createRowIndex,
  type Frame,
  framesOf,
  type Grouping,
  type Labels,
  PairIndex,
  perFrame,
  type Place,
  placeOf,
  placeOfLabels,
  type Stack,
  type StackNode,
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

  // The branch of each (group, stack) pair, so that stacks share the work for a common prefix.
  const prefixes = new PairIndex();
  const ends: Branch[] = [];
  function pathOf(group: Branch, stack: Stack): Branch {
    const pending: StackNode[] = [];
    let end = group;
    for (let node = stack; node !== null; node = node.parent) {
      const known = prefixes.find(group.index, node.id);
      if (known >= 0) {
        end = ends[known];
        break;
      }
      pending.push(node);
    }
    for (const { id, frame } of pending.reverse()) {
      end = ends[prefixes.intern(group.index, id)] = call(end, frame);
    }
    return end;
  }

  const column = diff.metrics.findIndex(({ name }) => name === diff.metric);
  const groups = new Map<Labels, Branch>();
  for (const { stack, labels: values, before, values: after } of diff.entries) {
    const group = groups.get(values) ?? groupOf(values);
    groups.set(values, group);
    const shown = frames ? stack : null;
    const end = inverted ? framesOf(shown).reduceRight(call, group) : pathOf(group, shown);
    end.self.add({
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
