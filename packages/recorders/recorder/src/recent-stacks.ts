import { createStackTable, type StackTable } from "@profpipe/core";
import { redactFrame } from "@profpipe/core/internal";

type Table = Pick<StackTable, "frame" | "push">;

/** More than a large program needs at once, and about 10 MB. */
const MOST_STACKS = 100_000;

/**
 * Gives the table for the next slice. A table never forgets a stack, so a full one is replaced,
 * and goes when its last event does. Reducers match the stacks of two tables by content.
 */
export function recentStacks(most: number = MOST_STACKS): () => Table {
  let table = createStackTable();
  let size = 0;
  const counting: Table = {
    frame: (init) => table.frame(redactFrame(init)),
    push(parent, frame) {
      const node = table.push(parent, frame);
      size = Math.max(size, node.id + 1);
      return node;
    },
  };
  return () => {
    if (size >= most) [table, size] = [createStackTable(), 0];
    return counting;
  };
}
