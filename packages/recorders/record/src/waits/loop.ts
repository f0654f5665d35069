// The turns of the event loop, and the callbacks that block it.
import { now } from "./clock.js";
import type { Cause, Lineage } from "./model.js";
import { Task } from "./model.js";
import type { Site } from "./protocol.js";
import { Trace } from "./traces.js";

const LEAST_BLOCK_MS = 20;
/** After a longer gap between callbacks the loop was idle, and so nothing was left waiting for it. */
const IDLE_MS = 2;
const MOST_BLOCKS = 256;

/** Where a callback was seen, and when. */
interface Look {
  readonly sites: readonly Site[];
  readonly at: number;
}

export interface Block {
  readonly start: number;
  readonly end: number;
  readonly looks: readonly Look[];
  readonly wasServing: boolean;
  isTold: boolean;
}

/** A turn is one callback from the event loop, with the ticks and microtasks that follow it. */
export class Loop {
  readonly running: Lineage = { task: new Task(), scope: undefined, resumedAt: 0, scheduledAt: [] };
  cause: Cause | undefined;
  turnStart: number = now();
  /** When code was last seen to run. */
  lastSeen: number = this.turnStart;
  isServing: boolean = false;
  /** How many callbacks and continuations are running. */
  #depth = 0;
  readonly #onBlock: (block: Block) => void;
  /** Since the loop was last idle. */
  #blocks: Block[] = [];
  #looks: Look[] = [];
  /** Start-up blocks nobody, though it may end by listening. */
  #wasServing = false;
  #pausedAt: number | undefined;
  #pausedMs = 0;

  constructor(onBlock: (block: Block) => void) {
    this.#onBlock = onBlock;
  }

  beginTurn(cause: Cause | undefined): void {
    const [start, end, time] = [this.turnStart + this.#pausedMs, this.lastSeen, now()];
    if (end - start >= LEAST_BLOCK_MS) {
      const block = {
        start,
        end,
        looks: this.#looks,
        wasServing: this.#wasServing,
        isTold: false,
      };
      if (this.#blocks.push(block) > MOST_BLOCKS) this.#blocks.shift();
      if (this.#wasServing) this.#tell(block);
    }
    if (time - end > IDLE_MS && this.#blocks.length > 0) this.#blocks = [];
    if (this.#looks.length > 0) this.#looks = [];
    this.turnStart = this.lastSeen = time;
    this.cause = cause;
    this.#wasServing = this.isServing;
    this.#pausedAt = undefined;
    this.#pausedMs = 0;
  }

  get isInCallback(): boolean {
    return this.#depth > 0;
  }

  enter(): void {
    this.#depth++;
  }

  leave(): void {
    this.#depth = Math.max(0, this.#depth - 1);
    this.lastSeen = now();
  }

  /** V8's own tasks, such as compiling WebAssembly, settle promises in a turn that no hook announces. */
  noticeTurn(): void {
    if (this.#depth === 0 && now() - this.lastSeen > IDLE_MS) this.beginTurn(undefined);
  }

  /** For a wait that ends in this turn: the most that it was over while the loop could not tell. */
  heldSince(start: number): number {
    let held = 0;
    for (const block of this.#blocks) {
      const overlap = block.end - Math.max(block.start, start);
      if (overlap < LEAST_BLOCK_MS / 2) continue;
      held += overlap;
      this.#tell(block);
    }
    return held;
  }

  look(): void {
    if (now() - this.turnStart < LEAST_BLOCK_MS / 2) return;
    const { sites } = new Trace(1);
    if (sites.length > 0) this.#looks.push({ sites, at: now() });
  }

  pause(): void {
    this.#pausedAt = now();
  }

  resume(): void {
    this.#pausedMs += now() - (this.#pausedAt ?? now());
    this.#pausedAt = undefined;
  }

  #tell(block: Block): void {
    if (!block.isTold) this.#onBlock(block);
    block.isTold = true;
  }
}
