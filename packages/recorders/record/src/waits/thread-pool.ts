// A model of libuv's thread pool, which runs a few jobs at once and queues the rest in their order.

export interface Job {
  readonly start: number;
  /** How long it was in the queue. */
  queued: number;
}

export class ThreadPool {
  readonly #size = Number(process.env.UV_THREADPOOL_SIZE) || 4;
  readonly #running = new Set<Job>();
  readonly #queue = new Set<Job>();

  submit(job: Job): void {
    (this.#running.size < this.#size ? this.#running : this.#queue).add(job);
  }

  finish(job: Job, time: number): void {
    // If the model has it in the queue, then a job that the model runs was never begun.
    if (this.#queue.delete(job)) this.#running.delete(firstOf(this.#running) as Job);
    else this.#running.delete(job);
    const next = this.#running.size < this.#size && firstOf(this.#queue);
    if (!next) return;
    next.queued = time - next.start;
    this.#queue.delete(next);
    this.#running.add(next);
  }
}

function firstOf<T>(set: Set<T>): T | undefined {
  return set.values().next().value;
}
