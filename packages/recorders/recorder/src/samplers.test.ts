import { Session } from "node:inspector";
import { setTimeout as sleep } from "node:timers/promises";
import { framesOf, type ProfileEvent, valueOf } from "@profpipe/core";
import { firstValueFrom, type Observable } from "rxjs";
import { describe, expect, it, vi } from "vitest";
import { allocationSampler, cpuSampler } from "./index.js";
import { recentStacks } from "./recent-stacks.js";

/** Counts CPU time, so that it gets its samples on a busy machine too. */
function spin(ms: number) {
  const start = process.cpuUsage();
  let sum = 0;
  while (process.cpuUsage(start).user < ms * 1000)
    for (let i = 0; i < 1e5; i++) sum += Math.sqrt(i);
  return sum;
}
const plantedHot = () => spin(150) + 1;
const whilePaused = () => spin(50) + 1;

/** 80 MB, none of which survives. */
function plantedGarbage() {
  let last;
  for (let i = 0; i < 10_000; i++) last = new Array(1000).fill(i);
  return last.length;
}

function collect<E>(source: Observable<E>) {
  const events: E[] = [];
  return { events, subscription: source.subscribe((event) => events.push(event)) };
}

const weightIn = (events: ProfileEvent[], name: string, metric: string) =>
  events
    .filter(({ stack }) => framesOf(stack).some(({ func }) => func.name === name))
    .reduce((sum, event) => sum + valueOf(event, metric), 0);

describe("cpuSampler", () => {
  it("finds a hot function, and completes on stop", () => {
    const cpu = cpuSampler();
    const { events, subscription } = collect(cpu);
    plantedHot();
    cpu.stop();
    expect(subscription.closed).toBe(true);
    expect(weightIn(events, "plantedHot", "samples")).toBeGreaterThan(events.length / 2);
  });

  it("samples no faster than its frequency", () => {
    const start = performance.now();
    const cpu = cpuSampler({ frequency: 50 });
    const { events } = collect(cpu);
    plantedHot();
    cpu.stop();
    expect(events[0].origin.period).toEqual({ value: 20e6, unit: "nanoseconds" });
    expect(events.length).toBeLessThan((performance.now() - start) / 20 + 5);
  });

  it("tells the collector's time apart", async () => {
    const cpu = cpuSampler({ sliceMs: 10 });
    const { events } = collect(cpu);
    while (!events.some(({ labels }) => labels.state === "gc")) {
      plantedGarbage();
      await sleep(10);
    }
    cpu.stop();
    expect(events.find(({ labels }) => labels.state === "gc").stack.frame.func.name).toBe(
      "(garbage collector)",
    );
  });

  it("delivers slices of one capture, on one clock, to all its subscribers", async () => {
    const cpu = cpuSampler({ sliceMs: 5 });
    const [first, second] = [collect(cpu), collect(cpu)];
    for (let slices = 0; slices < 4; slices++) await firstValueFrom(cpu);
    cpu.stop();
    const times = first.events.map(({ timestamp }) => timestamp);
    expect(times).toEqual(times.toSorted((a, b) => a - b));
    expect(new Set(first.events.map(({ origin }) => origin)).size).toBe(1);
    expect(second.events).toEqual(first.events);
  });

  it("samples only between start and pause", () => {
    const cpu = cpuSampler({ paused: true });
    const { events, subscription } = collect(cpu);
    whilePaused();
    cpu.start();
    plantedHot();
    cpu.pause();
    whilePaused();
    expect(subscription.closed).toBe(false);
    cpu.stop();
    expect(weightIn(events, "plantedHot", "samples")).toBeGreaterThan(0);
    expect(weightIn(events, "whilePaused", "samples")).toBe(0);
  });

  it("can be stopped by a subscriber in the middle of a slice, which still arrives whole", async () => {
    const cpu = cpuSampler({ sliceMs: 1 });
    const { events, subscription } = collect(cpu);
    cpu.subscribe(() => cpu.stop());
    plantedHot();
    await vi.waitUntil(() => subscription.closed, 60_000);
    expect(weightIn(events, "plantedHot", "samples")).toBeGreaterThan(1);
  });

  it("leaves nothing running once it is unsubscribed", () => {
    const disconnect = vi.spyOn(Session.prototype, "disconnect");
    const listeners = process.listenerCount("exit");
    cpuSampler().subscribe().unsubscribe();
    expect(disconnect).toHaveBeenCalledOnce();
    expect(process.listenerCount("exit")).toBe(listeners);
    disconnect.mockRestore();
  });

  it.each([{ frequency: 0 }, { frequency: NaN }, { sliceMs: -1 }])("refuses %o", (options) => {
    expect(() => cpuSampler(options)).toThrow(/must be from 1 to/);
  });
});

describe("allocationSampler", () => {
  it("counts collected objects, each in one slice", async () => {
    const allocations = allocationSampler({ sliceMs: 1 });
    const { events } = collect(allocations);
    plantedGarbage();
    await firstValueFrom(allocations);
    plantedGarbage();
    allocations.stop();
    expect(weightIn(events, "plantedGarbage", "bytes") / 160e6).toBeCloseTo(1, 0);
  });

  it("runs one at a time, and frees V8's sampler when it is unsubscribed", async () => {
    const first = allocationSampler().subscribe();
    await expect(firstValueFrom(allocationSampler())).rejects.toMatchObject({ code: "usage" });
    plantedGarbage();
    first.unsubscribe();

    const next = allocationSampler();
    const { events } = collect(next);
    next.stop();
    expect(weightIn(events, "plantedGarbage", "bytes")).toBe(0);
  });
});

it("forgets old stacks when it has met too many", () => {
  const nextTable = recentStacks(3);
  const sliceWith = (name: string) => {
    const table = nextTable();
    return table.push(null, table.frame({ func: { name } }));
  };
  const a = sliceWith("a");
  expect(
    ["a", "b", "c", "d", "a"].map((name) => sliceWith(name).frame.table === a.frame.table),
  ).toEqual([true, true, true, false, false]);
});
