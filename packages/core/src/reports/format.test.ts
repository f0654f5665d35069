import { expect, it } from "vitest";
import { formatValue, printable } from "../index.js";

it.each([
  [1023, "bytes", "1,023 B"],
  [1024, "bytes", "1.00 KiB"],
  [-1536, "bytes", "-1.50 KiB"],
  [1_048_575, "bytes", "1.00 MiB"],
  [12_345_678, "nanoseconds", "12.3 ms"],
  [999_999_999, "nanoseconds", "1.00 s"],
  [7.2e12, "nanoseconds", "7,200 s"],
  [1_234_567.25, "count", "1,234,567"],
  [66.748, "count", "66.7"],
  [385.253, "bytes", "385 B"],
  [6.212, "bytes", "6.21 B"],
  [8, "bytes", "8 B"],
  [0.000_123_4, "count", "0.000123"],
  [0.266, "ratio", "26.6%"],
  [3, "constructor", "3 constructor"],
])("shows %d %s as %s", (value, unit, text) => {
  expect(formatValue(value, unit)).toBe(text);
});

it("spells out what a terminal would obey, and nothing else", () => {
  expect(printable("a\x1b[31m\n\x9b\u202eé語")).toBe("a\\x1b[31m\\n\\x9b\\u202eé語");
});
