import { expect, it } from "vitest";
import { attempt } from "./attempt.js";
import { importers, loadTargets } from "./targets.js";

const ATTEMPTS_PER_FORMAT = 150;
const targets = await loadTargets();

it.each(importers.map(({ name }) => name))(
  "damaged %s ends in a result or a typed error",
  async (format) => {
    const fixtures = targets.filter((target) => target.format === format);
    expect(fixtures).not.toEqual([]);
    const outcomes = new Set();
    for (let seed = 0; seed < ATTEMPTS_PER_FORMAT; seed++) {
      outcomes.add(await attempt(fixtures[seed % fixtures.length], seed));
    }
    // Were all the inputs accepted, or all refused alike, the mutations would be missing their mark.
    expect(outcomes.size).toBeGreaterThan(1);
  },
);
