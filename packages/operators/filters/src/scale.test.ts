import { createHeapBuilder, metrics, type Warning } from "@profpipe/core";
import { emit, samples, weightsOf } from "@profpipe/testing";
import { lastValueFrom } from "rxjs";
import { describe, expect, it } from "vitest";
import { estimate, per } from "./index.js";

describe("per", () => {
  it("divides every metric of a sample, and marks the origin", async () => {
    const events = samples("a 600 30", { metrics: [metrics.time, metrics.samples] });
    expect(await lastValueFrom(events.pipe(per(60, "frame")))).toMatchObject({
      values: [10, 0.5],
      origin: { per: { count: 60, name: "frame" } },
    });
  });

  it("divides an allocation, but not the size of each object", async () => {
    const events = emit((out) =>
      out
        .begin({ metrics: [metrics.bytes] })
        .allocation({ count: 8, bytes: 64, calls: 4, bytesEach: 8 }),
    );
    expect(await lastValueFrom(events.pipe(per(2, "a"), per(2, "b")))).toMatchObject({
      count: 2,
      bytes: 16,
      calls: 1,
      bytesEach: 8,
      origin: { per: { count: 4, name: "a per b" } },
    });
  });

  it("divides a heap object", async () => {
    const builder = createHeapBuilder();
    builder.object(builder.shape({ type: "table" }), 64);
    const events = emit((out) => out.begin({ metrics: [metrics.bytes] }).heap(builder.build()));
    expect(await lastValueFrom(events.pipe(per(4, "player")))).toMatchObject({
      kind: "heap-object",
      count: 0.25,
      bytes: 16,
    });
  });

  it.each([0, -1, NaN, Infinity])("refuses %s", (count) => {
    expect(() => per(count, "frame")).toThrow(expect.objectContaining({ code: "usage" }));
  });
});

describe("estimate", () => {
  it("scales by the rate once, and says so", async () => {
    const event = await lastValueFrom(
      samples("a 3", { sampleRate: 0.25 }).pipe(estimate(), estimate()),
    );
    expect(event).toMatchObject({ values: [12], origin: { estimated: true } });
    expect(event.origin.sampleRate).toBeUndefined();
  });

  it("does not call a full count an estimate", async () => {
    const event = await lastValueFrom(samples("a 3", { sampleRate: 1 }).pipe(estimate()));
    expect([event.values, event.origin.estimated]).toEqual([[3], undefined]);
  });

  it("warns of a capture without a rate, and leaves it alone", async () => {
    const warnings: Warning[] = [];
    const events = samples("a 3\na 4", { source: "cpu.out" });
    expect(
      await weightsOf(events.pipe(estimate({ onWarning: (each) => warnings.push(each) }))),
    ).toEqual({ a: 7 });
    expect(warnings).toMatchObject([{ code: "no-match", source: "cpu.out" }]);
  });
});
