import { describe, expect, it } from "vitest";
import { compareRuns } from "./compare-runs.js";

const quiet = [1002, 987, 1031, 969, 1015, 996];
const slower = [1043, 1110, 1071, 1018, 1095, 1066];

describe("an interval", () => {
  // From SciPy 1.17: ttest_ind(after, before, equal_var=False).confidence_interval(1 - 0.05 / comparisons).
  it.each([
    [[100, 104, 96], [120, 117, 123], 1, 8.268910247175967, true],
    [quiet, slower, 1, 37.15895717516622, true],
    [quiet, slower, 200, 97.73154325759958, false],
    [[5.1, 4.9, 5.0, 5.2], [3, 9, 14, 2, 8, 11, 6, 12, 1], 1, 3.5651198118883967, false],
    [[0, 0, 0, 0, 0], [40, 55, 47, 61, 52], 10_000, 117.7702394539049, false],
    [[7.1e9, 7.4e9, 6.9e9], [6.1e9, 6.3e9, 5.8e9, 6.0e9], 3, 719175949.2526035, true],
    // ttest_1samp(after, 100).confidence_interval()
    [[100], [98, 107, 103, 111, 99], 1, 6.778166318125699, false],
  ])("is SciPy's for %j and %j, among %i", (before, after, comparisons, noise, significant) => {
    const found = compareRuns(before, after, { comparisons });
    expect(found.noise / noise).toBeCloseTo(1, 6);
    expect(found.significant).toBe(significant);
  });

  it("has no width for exact figures, in which any change is real but rounding", () => {
    const exact = (value) => [value, value, value];
    expect(compareRuns(exact(1e9), exact(1e9 + 1))).toMatchObject({ noise: 0, significant: true });
    expect(compareRuns(exact(0.3), exact(0.1 + 0.2))).toMatchObject({
      noise: 0,
      significant: false,
    });
    expect(compareRuns(exact(0), exact(0))).toMatchObject({ noise: 0, significant: false });
  });

  it("is not made narrow by runs that happen to have one sample each", () => {
    const { noise, significant } = compareRuns([0, 0, 0], [1, 1, 1], { resolution: 1 });
    // Both sides deviate by a half, and Student's t for 4 degrees of freedom is 2.776.
    expect(noise).toBeCloseTo(2.776 * Math.sqrt(0.25 / 3 + 0.25 / 3), 3);
    expect(significant).toBe(false);
  });
});

// The least n for which SciPy's noncentral t gives a power of 0.8.
it.each([
  [1, 1, 17],
  [1, 3, 143],
  [2, 1, 6],
])("a change of %i with a deviation of %i takes about %i runs", (change, deviation, runs) => {
  const around = (mean) => [mean - deviation, mean, mean + deviation];
  expect(Math.abs(compareRuns(around(50), around(50 + change)).runsNeeded - runs)).toBeLessThan(2);
});
