// Each worker has a queue of its own, since this thread is mostly too busy to hand out jobs. It ends
// when that is empty, and keeps the process alive only while its answer is awaited.
import { Worker } from "node:worker_threads";
import type { Answer, Job } from "./serve.js";

/** Gives nothing if the worker failed, for whatever reason. */
export type Awaiter = () => Promise<Answer | undefined>;

type Queue = ((answer: Answer | undefined) => void)[];

export class Pool {
  readonly size: number;
  readonly #script: URL;
  readonly #queues = new Map<Worker, Queue>();

  constructor(script: URL, size: number) {
    this.#script = script;
    this.size = size;
  }

  /** Throws if no worker can be started. */
  start(job: Job): Awaiter {
    if (this.#queues.size < this.size) this.#addWorker();
    const [[worker, queue]] = [...this.#queues].sort(([, a], [, b]) => a.length - b.length);
    const answer = new Promise<Answer | undefined>((resolve) => queue.push(resolve));
    worker.postMessage(job);
    return () => {
      worker.ref();
      return answer.finally(() => worker.unref());
    };
  }

  #addWorker(): void {
    const worker = new Worker(this.#script);
    const queue: Queue = [];
    const end = (): void => {
      this.#queues.delete(worker);
      for (const resolve of queue.splice(0)) resolve(undefined);
      void worker.terminate();
    };
    worker.on("message", (answer: Answer | undefined) => {
      queue.shift()?.(answer);
      if (queue.length === 0) end();
    });
    for (const event of ["error", "messageerror", "exit"]) worker.on(event, end);
    worker.unref();
    this.#queues.set(worker, queue);
  }
}
