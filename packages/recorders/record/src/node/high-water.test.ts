import { expect, it } from "vitest";
import { HighWater } from "./high-water.js";

const MIB = 2 ** 20;
const level = (mebibytes, idleMs = 0) => ({
  old: mebibytes * MIB,
  used: mebibytes * MIB,
  inUse: mebibytes * MIB,
  idleMs,
});

/** The sizes at which a heap without garbage is dumped. Its event loop idles from the reading `idleFrom` on. */
function dumpsOf(sizes, limit = Infinity, idleFrom = Infinity) {
  const water = new HighWater(limit * MIB, level(sizes[0]));
  return sizes.filter((size, i) => {
    const reading = level(size, Math.max(0, i - idleFrom));
    const isDue = water.thresholdAt(reading) !== undefined;
    if (isDue) water.onDump(reading, true);
    return isDue;
  });
}
const climb = (from, to) => Array.from({ length: to - from + 1 }, (_, i) => from + i);

it("dumps a climbing heap as it doubles, and where it stops", () => {
  expect(dumpsOf([...climb(4, 110), ...Array(10).fill(110), 4])).toEqual([20, 40, 80, 110]);
});

it("dumps once more where a climb stops, however near that is", () => {
  expect(dumpsOf([...climb(4, 81), ...Array(30).fill(81), 4])).toEqual([20, 40, 80, 81]);
});

it("does not take the few readings during a collection for a stop", () => {
  const sizes = [...climb(4, 100), 100, 100, ...climb(101, 110), ...Array(10).fill(110)];
  expect(dumpsOf(sizes)).toEqual([20, 40, 80, 110]);
});

it("dumps a heap that only paused within a turn again once the loop idles, and no more then", () => {
  const turn = [...climb(4, 100), ...Array(30).fill(100), ...climb(101, 110)];
  const sizes = [...turn, ...Array(30).fill(110), ...Array(30).fill(115)];
  expect(dumpsOf(sizes, Infinity, turn.length)).toEqual([20, 40, 80, 100, 110]);
});

it("looks only once where a climb has settled as garbage", () => {
  const water = new HighWater(Infinity, level(4));
  water.onDump(level(80), true);
  const looks = Array(30)
    .fill(81)
    .filter((size) => {
      const isDue = water.thresholdAt(level(size)) !== undefined;
      if (isDue) water.onGarbage();
      return isDue;
    });
  expect(looks).toHaveLength(1);
});

it("dumps once near the limit", () => {
  expect(dumpsOf(climb(40, 100), 100)).toEqual([70]);
});

it("takes no more than a dozen, and still the one near the limit", () => {
  const stairs = climb(1, 30).flatMap((step) => Array(10).fill(Math.round(50 * 1.5 ** step)));
  const dumps = dumpsOf(stairs, stairs.at(-1));
  expect(dumps).toHaveLength(13);
  expect(dumps.at(-1)).toBe(stairs.at(-1));
});

it("takes a heap at three quarters of its limit to be running out only while more survives", () => {
  function isRunningOut(olds) {
    const water = new HighWater(100 * MIB, level(4));
    olds.forEach((old, i) => water.thresholdAt({ ...level(old + i), old: old * MIB }));
    return water.isRunningOut;
  }
  expect([Array(12).fill(75), climb(64, 75), Array(12).fill(95)].map(isRunningOut)).toEqual([
    false,
    true,
    true,
  ]);
});
