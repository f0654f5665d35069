import { checkMemory } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import type { Thread } from "./threads.js";

/** The begin or the end of an asynchronous event. */
export interface Mark {
  readonly thread: Thread;
  readonly isBegin: boolean;
  readonly ts: number;
  readonly name: string;
  readonly details: readonly (string | number)[];
}

/** The phases that begin and end one. The capitals are the older form. */
export const ASYNC_PHASES: readonly string[] = ["b", "e", "S", "F"];

/** Pairs the marks of asynchronous events. Two threads may write them, so the end can come first. */
export class AsyncMarks {
  /** How many lack their partner so far. */
  unpaired = 0;
  readonly #waiting = new Map<string, Mark[]>();

  /** Gives the begin and the end, if this mark completes an event. */
  add(key: string, mark: Mark): [begin: Mark, end: Mark] | undefined {
    const marks = cached(this.#waiting, key, () => []);
    const other = marks.at(-1);
    if (!other || other.isBegin === mark.isBegin) {
      checkMemory();
      marks.push(mark);
      this.unpaired++;
      return undefined;
    }
    marks.pop();
    this.unpaired--;
    if (marks.length === 0) this.#waiting.delete(key);
    return other.isBegin ? [other, mark] : [mark, other];
  }
}
