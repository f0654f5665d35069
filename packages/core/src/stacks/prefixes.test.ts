import { expect, test } from "vitest";
import { createStackTable, framesOf, perPrefixId, rewriteStacks } from "../index.js";

/** A table as the first release makes them: it has no prefixes by number. */
function olderTable() {
  const table = {};
  const nodes = new Map();
  let frames = 0;
  table.frame = ({ func }) => ({ func, id: frames++, table });
  table.push = (parent, frame) => {
    const key = `${parent?.id} ${frame.id}`;
    const id = nodes.size;
    if (!nodes.has(key))
      nodes.set(key, { parent, frame, id, ordinal: id, depth: (parent?.depth ?? 0) + 1 });
    return nodes.get(key);
  };
  table.framesOf = (stack) => (stack ? [...table.framesOf(stack.parent), stack.frame] : []);
  return table;
}

test.each([createStackTable, olderTable])(
  "walks each prefix once, and rewrites stacks: $name",
  (create) => {
    const table = create();
    const [main, log, write] = ["main", "log", "write"].map((name) =>
      table.frame({ func: { name } }),
    );
    const stackOf = (...frames) =>
      frames.reduce((parent, frame) => table.push(parent, frame), null);
    const stacks = [stackOf(main, log, write), stackOf(main, log), stackOf(main, write), null];

    const steps = [];
    const depthOf = perPrefixId(0, (depth, { func }) => (steps.push(func.name), depth + 1));
    expect(stacks.map(depthOf)).toEqual([3, 2, 2, 0]);
    expect(steps).toEqual(["main", "log", "write", "write"]);

    const withoutLog = rewriteStacks((kept, frame, prefixes) =>
      frame === log ? kept : prefixes.push(kept, frame),
    );
    expect(withoutLog(stacks[0])).toBe(stacks[2]);
    expect(withoutLog(stacks[1])).toBe(stackOf(main));

    const other = createStackTable();
    const copy = rewriteStacks(
      (kept, frame, prefixes) => prefixes.push(kept, frame),
      other,
    )(stacks[0]);
    expect(copy.frame.table).toBe(other);
    expect([copy.depth, ...framesOf(copy).map(({ func }) => func.name)]).toEqual([
      3,
      "main",
      "log",
      "write",
    ]);
  },
);
