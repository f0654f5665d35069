import { expect, it } from "vitest";
import { createProgressBar } from "./progress.js";

/** What is written for updates of a 100-byte file, given as [milliseconds, bytes]. */
function screenAfter(isTTY: boolean, ...updates: [number, number][]) {
  const written: string[] = [];
  let time = 0;
  const bar = createProgressBar({ isTTY, write: (text) => written.push(text) }, () => time);
  for (const [at, bytes] of updates) {
    time = at;
    bar.show({ source: "dumps/heap.json", bytes, size: 100 });
  }
  bar.clear();
  return written.map((text) => text.replace("\r\x1b[K", "").replace(/[█░]+ +/, ""));
}

it("shows long work a few times a second, and then erases itself", () => {
  expect(screenAfter(true, [10, 1], [300, 50], [310, 60], [320, 100])).toEqual([
    "50% reading heap.json",
    "100% analysing heap.json",
    "",
  ]);
});

it("shows nothing for short work, or anywhere but on a terminal", () => {
  expect(screenAfter(true, [10, 100])).toEqual([]);
  expect(screenAfter(false, [5000, 50])).toEqual([]);
});
