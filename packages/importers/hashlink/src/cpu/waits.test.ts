import { createStackTable } from "@profpipe/core";
import { expect, test } from "vitest";
import { findWaits } from "./waits.js";

const MS = 1e6;

/** The kinds in one of 20 like frames. Each digit is a sample on that line, and `|` an event. */
function kindsOf(text: string, sinceEvent = 0.04 * MS): string {
  const table = createStackTable();
  const parts = text.match(/\|?\d/g);
  const frame = parts.map((part) => ({
    stack: table.stack([table.frame({ func: { name: "main" }, line: Number(part.at(-1)) })]),
    weight: MS,
    sinceEvent: part.startsWith("|") ? sinceEvent : NaN,
  }));
  const events = 20 * text.match(/\|/g).length;
  const kinds = findWaits(Array(20).fill(frame).flat(), events, MS);
  return kinds
    .slice(0, parts.length)
    .map((kind) => ({ work: ".", wait: "W", mixed: "?" })[kind])
    .join("");
}

test.each([
  ["marks on lines of their own", "|11222|33", "WW...WW"],
  ["a mark on the line of its work", "|111111|22444|33", "??????WW...WW"],
  ["all work on the lines of marks", "|1111|2222", "????????"],
  ["a single line, with none to compare it to", "|1122", "??.."],
])("%s", (_, frame, kinds) => expect(kindsOf(frame)).toBe(kinds));

test("nothing waits where the sampler keeps its own beat", () => {
  expect(kindsOf("|11222|33", 0.5 * MS)).toBe(".......");
});
