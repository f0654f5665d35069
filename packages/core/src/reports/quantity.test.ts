import { expect, it } from "vitest";
import { metrics } from "../events/metrics.js";
import { amountIn, parseAmount } from "./quantity.js";

it.each([
  ["50MiB", metrics.bytes, 52_428_800],
  ["1.5 kib", metrics.bytes, 1536],
  ["2MB", metrics.bytes, 2_000_000],
  ["4096", metrics.bytes, 4096],
  ["4.35ms", metrics.time, 4_350_000],
  ["20µs", metrics.time, 20_000],
  ["10k", metrics.count, 10_000],
  ["1,200,000", metrics.count, 1_200_000],
  [0, metrics.time, 0],
])("reads %s", (quantity, metric, expected) => {
  expect(amountIn(parseAmount("max", quantity), metric, [])).toBe(expected);
});

it.each(["", "MiB", "-1", "1,5MiB", "5 parsecs", "1e999", "0x10", "5m", -1, NaN, Infinity])(
  "refuses %j",
  (quantity) => {
    expect(() => parseAmount("max", quantity)).toThrow("is not an amount");
  },
);

it.each([
  ["50MiB", metrics.time],
  ["5ms", metrics.count],
  ["50M", metrics.bytes],
  ["5%", metrics.bytes],
])("refuses %s for another unit", (quantity, metric) => {
  expect(() => amountIn(parseAmount("max", quantity), metric, [])).toThrow("does not suit");
});

it("suggests a metric that suits", () => {
  const amount = parseAmount("max", "1MiB");
  expect(() => amountIn(amount, metrics.time, [metrics.time, metrics.bytes])).toThrow(
    "`metric: bytes`",
  );
});
