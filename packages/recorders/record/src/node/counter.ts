import type { Totals, Warning } from "@profpipe/core";
import type { Note } from "../launch/notes.js";
import type { ThreadSamples } from "./samples.js";
import type { Session } from "./session.js";
import type { Probe } from "./thread.js";

/** What is known of a recording once it is over. */
export interface Outcome {
  readonly elapsedMs: number;
  /** The CPU time of descendants that were not recorded, if it is known. */
  readonly otherProgramsMs?: number;
  readonly notes?: readonly Note[];
}

/** It has no totals if a part of them is lost. */
export interface Counted {
  readonly totals?: Totals;
  readonly warnings?: readonly Warning[];
}

/** Keeps the runtime's own count of what is being sampled. */
export interface Counter {
  /** Gives a probe that also counts. `threadId` is that of `node:worker_threads`. */
  watch(probe: Probe, session: Session, samples: ThreadSamples, threadId: number): Probe;
  count(outcome: Outcome, warnings: readonly Warning[]): Counted;
}
