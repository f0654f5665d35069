import { Column, type Stack } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import { MemoryLog } from "./memory-log.js";

/** Who ran. A name is the same from run to run, unlike a process id. */
export type ThreadLabels = Readonly<{ process: string; pid: number; thread: string }>;

/** What was sampled in one thread. */
export class ThreadSamples {
  readonly labels: ThreadLabels;
  /** The distinct stacks, and the ticks or bytes of each. */
  stacks: Stack[] = [];
  weights: number[] = [];
  /** For each CPU tick, the index of its stack and the machine's monotonic clock in microseconds. */
  ticks: Column<Uint32Array> = new Column(Uint32Array);
  times: Column<Float64Array> = new Column(Float64Array);
  /** When the last tick ended. */
  endTime = 0;
  /** The sum of the weights, also of those that were taken. */
  weight = 0;
  /** False until a function of the program has been seen. */
  hasWork = false;
  /** By the wall clock, the time in which it worked for the program and for us. */
  busyNs = 0;
  ourNs = 0;
  waitingTicks = 0;
  memory: MemoryLog = new MemoryLog();
  #indexes = new Map<Stack, number>();

  constructor(labels: ThreadLabels) {
    this.labels = labels;
  }

  add(stack: Stack, weight: number): number {
    const index = cached(
      this.#indexes,
      stack,
      () => (this.weights.push(0), this.stacks.push(stack) - 1),
    );
    this.weights[index] += weight;
    this.weight += weight;
    return index;
  }

  tick(stack: Stack, time: number): void {
    this.ticks.push(this.add(stack, 1));
    this.times.push(time);
  }

  /** Gives what has been sampled so far, and keeps only the sums. */
  take(): ThreadSamples {
    const taken = Object.assign(new ThreadSamples(this.labels), this);
    taken.#indexes = this.#indexes;
    [this.stacks, this.weights] = [[], []];
    this.#indexes = new Map();
    this.memory = new MemoryLog();
    [this.ticks, this.times] = [new Column(Uint32Array), new Column(Float64Array)];
    return taken;
  }

  rewriteTicks(rewrite: (stack: Stack, tick: number) => Stack): void {
    const { stacks, ticks, times, memory } = this.take();
    this.memory = memory;
    ticks.view().forEach((index, i) => this.tick(rewrite(stacks[index], i), times.data[i]));
  }
}
