// Moves entries to other nodes, so that the tree stays within what speedscope can open.
import { type CallTree, createStackTable, type Frame, NONE } from "@profpipe/core";

const ROOT = 0;

function marker(name: string): Frame {
  return createStackTable().frame({ func: { name } });
}

/** With room for 4 frames, `a;b;c;d;e` is `a;b;(frames omitted);e`: self weight stays put. */
export function limitDepth(tree: CallTree, maxFrames: number): void {
  const { parents, rows, ends } = tree;
  const depths = tree.depths();
  const [none, omitted] = [marker(NONE), marker("(frames omitted)")];
  // For each node that is deep enough, its caller at the depth where the gap begins.
  const outer = new Int32Array(parents.length);
  for (let node = ROOT + 1; node < parents.length; node++) {
    if (depths[node] >= maxFrames - 2) outer[node] = outer[parents[node]] || node;
  }
  ends.forEach((node, entry) => {
    // speedscope takes an empty stack for idle time.
    if (node === ROOT) ends[entry] = tree.child(ROOT, none);
    if (depths[node] <= maxFrames) return;
    ends[entry] = tree.child(
      tree.child(outer[node], omitted),
      tree.frameOfRow(rows[node]) as Frame,
    );
  });
}

/** Of more than `maxSiblings` callees, the smallest become `(other)`, with all that they call. */
export function limitWidth(
  tree: CallTree,
  maxSiblings: number,
  sizeOf: (entry: number) => number,
): void {
  const { parents, ends } = tree;
  const isUsed = usedNodes(tree);
  const childCounts = new Int32Array(parents.length);
  for (let node = ROOT + 1; node < parents.length; node++)
    childCounts[parents[node]] += isUsed[node];
  const crowded: number[] = [];
  for (let node = ROOT + 1; node < parents.length; node++) {
    if (isUsed[node] && childCounts[parents[node]] > maxSiblings) crowded.push(node);
  }
  if (crowded.length === 0) return;

  const sizes = tree.totalWeights(sizeOf);
  const other = marker("(other)");
  const kept = new Int32Array(parents.length);
  const targets = new Int32Array(parents.length);
  for (const node of crowded.sort((a, b) => sizes[b] - sizes[a] || a - b)) {
    if (++kept[parents[node]] >= maxSiblings) targets[node] = tree.child(parents[node], other);
  }
  for (let node = ROOT + 1; node < parents.length; node++) {
    targets[node] = targets[parents[node]] || targets[node];
  }
  ends.forEach((node, entry) => (ends[entry] = targets[node] || node));
}

/** 1 for each node below the root that an entry ends at or below. */
export function usedNodes({ parents, ends }: CallTree): Uint8Array {
  const isUsed = new Uint8Array(parents.length);
  for (const end of ends) {
    for (let node = end; node > ROOT && !isUsed[node]; node = parents[node]) isUsed[node] = 1;
  }
  return isUsed;
}
