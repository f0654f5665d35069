import assert from "node:assert/strict";
import { describe, describeRatio, medians, profpipe } from "./measure.js";

export const RUNS_TRIALS = {
  async "runs-diff"(inputs, runs) {
    const commands = [];
    for (const count of [200, 2000])
      commands.push(
        profpipe("diff", await inputs.runs(0, count), await inputs.runs(1, count), "--runs"),
      );
    const [few, many] = medians(commands, runs);
    assert.match(many.stdout, /Means of 2000 runs before and 2000 after/);
    return `200 a side: ${describe(few)}; 2,000: ${describe(many)}, ${describeRatio(many, few, " times as long")}`;
  },
};
