import { CONVERSIONS, commandOf } from "./commands.js";
import { measure } from "./measure.js";

/** The commands that read no capture. For `view` the browser does, which has cases of its own. */
export const WITHOUT_INPUT = ["record", "formats", "new-plugin", "view", "store"];

const ON_EVERY_INPUT = [
  "summary A",
  "info A",
  "top A",
  "tree A",
  "tree A --inverted",
  "diff A B",
  "diff A B --tree",
  "trend A B",
  "check A --max 1e18",
  "check B --baseline A --warn-only",
  ...Object.values(CONVERSIONS),
];

/** Each table has the commands to run, and the N of each shape of input. */
export const MATRIX = [
  {
    name: "matrix-stacks",
    input: "shapedStacks",
    sizes: { wide: 10_000, deep: 1000, chain: 3000, many: 4000 },
    lines: [
      ...ON_EVERY_INPUT,
      "convert A --to json -o OUT",
      "tree A --inverted --max-depth 3",
      ...["direct", "collapse", "flat", "flatc"].map((mode) => `tree A --recursion ${mode}`),
      "diff A B --inverted",
      "callers A .",
      "diff A B --to html -o OUT",
    ],
  },
  {
    name: "matrix-times",
    input: "shapedTimes",
    sizes: { long: 100_000, many: 4000 },
    lines: [
      "top A --by line --from 1s",
      "timeline A",
      "timeline A --every 5ms --json",
      "source A",
      "source A --json",
    ],
  },
  {
    name: "matrix-heaps",
    input: "shapedHeap",
    sizes: { wide: 30_000, deep: 20_000, many: 4000 },
    lines: [
      ...ON_EVERY_INPUT,
      "ledger A",
      "retained A",
      "retained A --by class",
      "why A --type table",
      "leaks A B",
    ],
  },
];

/** These formats spell out every stack, so their size is the square of a chain's depth. */
const isQuadratic = (line, shape) =>
  shape === "chain" && /--to (pprof|speedscope|folded)/.test(line);

function attempt(command, limit) {
  try {
    return measure(command, limit);
  } catch (error) {
    return { outcome: error.outcome ?? error.message };
  }
}

function describeCell(small, large) {
  if (small.outcome) return `${small.outcome} at N`;
  const first = small.seconds.toFixed(2);
  if (large.outcome) return `${first}, ${large.outcome} at 10N`;
  const growth = (large.seconds / small.seconds).toFixed(1);
  return `${first}, ${large.seconds.toFixed(2)} s x${growth} ${Math.round(large.mebibytes)} MiB`;
}

/** Prints one table, a row at a time. The result is false if any cell crashed or ran out of time. */
export async function runMatrix({ name, input, sizes, lines }, inputs, limit) {
  const twoRuns = (shape, size) =>
    Promise.all([0, 1].map((run) => inputs[input](shape, size, run)));
  const columns = [];
  for (const [shape, size] of Object.entries(sizes)) {
    columns.push([shape, await twoRuns(shape, size), await twoRuns(shape, 10 * size)]);
  }
  const print = ([head, ...cells]) =>
    console.log([head.padEnd(33), ...cells.map((cell) => cell.padEnd(28))].join(" ").trimEnd());

  console.log("\nOne run each: seconds at N and at 10N, start included; growth; memory at 10N");
  print([name, ...Object.entries(sizes).map(([shape, size]) => `${shape}, N = ${size}`)]);
  let isWhole = true;
  for (const line of lines.toSorted()) {
    const cells = columns.map(([shape, smallFiles, largeFiles]) => {
      if (isQuadratic(line, shape)) return "not run: quadratic output";
      const small = attempt(commandOf(line, smallFiles), limit);
      const large = small.outcome ? small : attempt(commandOf(line, largeFiles), limit);
      if (large.outcome) isWhole = false;
      return describeCell(small, large);
    });
    print([line, ...cells]);
  }
  return isWhole;
}
