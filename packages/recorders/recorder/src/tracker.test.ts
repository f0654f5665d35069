import { fileURLToPath } from "node:url";
import type { Allocation } from "@profpipe/core";
import { stackText } from "@profpipe/testing";
import { describe, expect, it } from "vitest";
import { createTracker } from "./index.js";

const line = ({ action, type, count, bytes, calls, stack }: Allocation) =>
  `${action} ${count} ${type}, ${bytes} B in ${calls} at ${stackText(stack)}`;

describe("a tracker", () => {
  it("emits each call at once, with the size first given for the type", () => {
    const tracker = createTracker();
    const events = [];
    tracker.subscribe((event) => events.push(event));
    tracker.allocate("Node", 3, { bytesEach: 16 });
    tracker.allocate("Text", 1, { bytes: 100, stack: ["main", "load"] });
    tracker.free("Node");
    tracker.free("Node", 1, { bytesEach: 8 });
    expect(events.map(line)).toEqual([
      "allocate 3 Node, 48 B in 1 at -",
      "allocate 1 Text, 100 B in 1 at main;load",
      "free 1 Node, 16 B in 1 at -",
      "free 1 Node, 8 B in 1 at -",
    ]);
    expect(events.map(({ bytesEach }) => bytesEach)).toEqual([16, undefined, 16, 8]);
    expect(events[0].origin).toMatchObject({
      ordered: true,
      defaultMetric: "live_bytes",
    });
  });

  it("sums by type and stack, sorted by size or by count", () => {
    const tracker = createTracker();
    for (let i = 0; i < 3; i++) tracker.allocate("__proto__", 2, { bytesEach: 1, stack: ["a"] });
    tracker.free("__proto__", 5);
    tracker.allocate("Big", 1, { bytesEach: 99 });
    tracker.allocate("__proto__", 2, { stack: ["b"] });
    expect(tracker.results().map(line)).toEqual([
      "allocate 1 Big, 99 B in 1 at -",
      "allocate 6 __proto__, 6 B in 3 at a",
      "allocate 2 __proto__, 2 B in 1 at b",
      "free 5 __proto__, 5 B in 1 at -",
    ]);
    expect(tracker.results({ sort: "count" }).map(({ count }) => count)).toEqual([6, 2, 1, 5]);
    expect(tracker.results()[0].origin.ordered).toBe(false);
  });

  it("notes its callers, and leaves Error as it was", () => {
    const tracker = createTracker({ stackDepth: 2 });
    const { stackTraceLimit, prepareStackTrace } = Error;
    const acquire = () => tracker.allocate("Slot");
    const spawn = () => acquire();
    spawn();
    const [{ stack }] = tracker.results();
    expect(stackText(stack)).toBe("spawn;acquire");
    expect(stack.frame.func.file).toBe(fileURLToPath(import.meta.url));
    expect(stack.parent.frame.line).toBe(stack.frame.line + 1);
    expect([Error.stackTraceLimit, Error.prepareStackTrace]).toEqual([
      stackTraceLimit,
      prepareStackTrace,
    ]);
  });

  it("pauses, stops, starts again and resets", () => {
    const tracker = createTracker();
    const types = () => tracker.results().map(({ type }) => type);
    const subscription = tracker.subscribe();
    tracker.pause();
    tracker.allocate("paused");
    tracker.start();
    tracker.allocate("running");
    expect(subscription.closed).toBe(false);
    tracker.stop();
    tracker.allocate("stopped");
    expect([subscription.closed, types()]).toEqual([true, ["running"]]);

    tracker.reset();
    tracker.start();
    const seen = [];
    tracker.subscribe(({ type }) => seen.push(type));
    tracker.allocate("again");
    expect([seen, types()]).toEqual([["again"], ["again"]]);
  });

  it("refuses amounts that would spoil every sum", () => {
    const tracker = createTracker();
    expect(() => tracker.allocate("A", -1)).toThrow(/count must be/);
    expect(() => tracker.free("A", 1, { bytes: NaN })).toThrow(/bytes must be/);
    expect(tracker.results()).toEqual([]);
  });
});
