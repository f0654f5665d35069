/** Runs the page's requests: the main view's at once, and the others one by one when it has its answer. */
export class Turns {
  #urgent: Promise<unknown> = Promise.resolve();
  #queue: Promise<unknown> = Promise.resolve();
  readonly #latest = new Map<string, object>();

  now<T>(task: () => Promise<T>): Promise<T> {
    const result = task();
    this.#urgent = result.catch(() => undefined);
    return result;
  }

  /** A task is dropped, and gives nothing, if its channel has a later one by its turn. */
  later<T>(channel: string, task: () => Promise<T>): Promise<T | undefined> {
    this.#latest.set(channel, task);
    const result = this.#queue.then(async () => {
      // Lets in the messages that are waiting.
      await new Promise((resolve) => setTimeout(resolve));
      await this.#urgent;
      return this.#latest.get(channel) === task ? task() : undefined;
    });
    this.#queue = result.catch(() => undefined);
    return result;
  }
}
