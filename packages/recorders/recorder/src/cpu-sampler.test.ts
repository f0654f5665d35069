import { expect, it } from "vitest";
import { cpuSampler } from "./index.js";

function samplesOf(work: () => unknown) {
  const cpu = cpuSampler();
  const samples = [];
  cpu.subscribe((sample) => samples.push(sample));
  work();
  cpu.stop();
  return (name: string) => samples.filter(({ stack }) => stack?.frame.func.name === name);
}

it("gives a loop that was optimized before it began its own time", () => {
  function hot(count: number) {
    let sum = 0;
    for (let i = 0; i < count; i++) sum += i % 7;
    return sum;
  }
  const caller = () => hot(1e8) + 1;
  caller();
  const named = samplesOf(caller);
  expect(named("hot").length).toBeGreaterThan(4 * named("caller").length);
});

it("takes Atomics.wait for sleep, and puts it back", () => {
  const { wait } = Atomics;
  const word = new Int32Array(new SharedArrayBuffer(4));
  const nap = () => expect(Atomics.wait(word, 0, 0, 300)).toBe("timed-out");
  const named = samplesOf(nap);
  expect(named("Atomics.wait").length).toBeGreaterThan(named("nap").length);
  expect(named("Atomics.wait")[0].labels.state).toBe("sleeping");
  expect(Atomics.wait).toBe(wait);
});
