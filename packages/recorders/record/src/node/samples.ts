import { Column, type Stack } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";

/** Who ran. A name is the same from run to run, unlike a process id. */
export type ThreadLabels = Readonly<{ process: string; pid: number; thread: string }>;

/** What was sampled in one thread. */
export class ThreadSamples {
  readonly labels: ThreadLabels;
  /** The distinct stacks, and the ticks or bytes of each. */
  stacks: Stack[] = [];
  readonly weights: number[] = [];
  /** For each CPU tick, the index of its stack and the machine's monotonic clock in microseconds. */
  readonly ticks: Column<Uint32Array> = new Column(Uint32Array);
  readonly times: Column<Float64Array> = new Column(Float64Array);
  /** When the last tick ended. */
  endTime = 0;
  /** The sum of the weights. */
  weight = 0;
  /** False until a function of the program has been seen. */
  hasWork = false;
  /** By the wall clock, the time in which it worked for the program and for us. */
  busyNs = 0;
  ourNs = 0;
  waitingTicks = 0;
  readonly #indexes = new Map<Stack, number>();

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
}
