// Decides when a heap has grown enough for a dump out of turn.

const MEBIBYTE = 2 ** 20;
/** A heap that still climbs is dumped when it has doubled, and one that has stopped when it is a quarter higher. */
const [CLIMBING, STOPPED] = [2, 1.25];
/** What is still being built may have no holder yet, so it is dumped again where it settles, if this share is left. */
const SETTLED = 0.95;
const LEAST_STEP = 16 * MEBIBYTE;
/** From here on a dump takes long, so a climb gets only the one near the limit. */
const LARGE = 512 * MEBIBYTE;
/** It has stopped if it has gained less than this share in so many readings. By the clock, a collection would look like a stop. */
const [STILL_SHARE, STILL_READINGS] = [0.005, 6];
const [NEAR_LIMIT, AT_LIMIT] = [0.7, 0.9];
/** An old generation that has not grown in so many readings is not what ended its program. */
const QUIET_READINGS = 10;
const MOST_DUMPS = 12;

export interface Level {
  /** The bytes of the old generation, of the whole heap, and of that with external memory. */
  readonly old: number;
  readonly used: number;
  readonly inUse: number;
  /** How long the event loop has been idle so far. */
  readonly idleMs: number;
}

/** A heap that has stopped within a turn of the event loop may only be pausing. */
type Motion = "climbing" | "stopped" | "idle";

/** A dump is due if, once garbage is collected, this much of either kind is left. */
export type Threshold = Partial<Pick<Level, "used" | "inUse">>;

export class HighWater {
  /** What the old generation may hold. */
  readonly limit: number;
  /** The most that was in use at a dump. */
  #highest: number;
  #still = { inUse: 0, idleMs: 0, readings: 0 };
  #quiet = { old: 0, readings: 0 };
  #dumpsLeft = MOST_DUMPS;
  #wasNearLimit = false;
  #motion: Motion = "climbing";
  /** What the heap was doing when its highest level was dumped. */
  #motionAtHigh: Motion = "idle";
  #latest: Level;

  constructor(limit: number, first: Level) {
    this.limit = limit;
    this.#highest = first.inUse;
    this.#latest = first;
  }

  /** True if the heap was full when it was last seen, or nearly so and still growing. */
  get isRunningOut(): boolean {
    const isQuiet = this.#quiet.readings >= QUIET_READINGS;
    return this.#latest.old >= this.limit * (isQuiet ? AT_LIMIT : NEAR_LIMIT);
  }

  /** True if the heap is quieter now than when its highest level was dumped. */
  get hasSettled(): boolean {
    return (
      this.#motion !== this.#motionAtHigh &&
      (this.#motion === "idle" || this.#motionAtHigh === "climbing")
    );
  }

  get #isNearLimit(): boolean {
    return this.#latest.old >= this.limit * NEAR_LIMIT;
  }

  /** Takes a reading, garbage included. */
  thresholdAt(level: Level): Threshold | undefined {
    const isStillHigh = this.#isNearLimit && level.used >= this.#latest.old;
    if (!isStillHigh || level.old > this.#latest.old) this.#latest = level;
    this.#motion = this.#motionAt(level);
    if (level.old > this.#quiet.old * (1 + STILL_SHARE))
      this.#quiet = { old: level.old, readings: 0 };
    this.#quiet = { old: Math.min(this.#quiet.old, level.old), readings: this.#quiet.readings + 1 };
    const near = this.limit * NEAR_LIMIT;
    const isFull = level.used >= near && !this.#wasNearLimit;

    const hasStopped = this.#motion !== "climbing";
    const isAllowed = this.#dumpsLeft > 0 && (hasStopped || level.inUse <= LARGE);
    const higher = Math.max(
      this.#highest * (hasStopped ? STOPPED : CLIMBING),
      this.#highest + LEAST_STEP,
    );
    const inUse = this.hasSettled ? this.#highest * SETTLED : higher;
    const isHigh = isAllowed && level.inUse >= inUse;
    return isFull || isHigh
      ? { ...(isFull && { used: near }), ...(isHigh && { inUse }) }
      : undefined;
  }

  #motionAt({ inUse, idleMs }: Level): Motion {
    if (Math.abs(inUse - this.#still.inUse) > inUse * STILL_SHARE)
      this.#still = { inUse, idleMs, readings: 0 };
    if (this.#still.readings++ < STILL_READINGS) return "climbing";
    return idleMs > this.#still.idleMs ? "idle" : "stopped";
  }

  /** A collection has shown that the threshold was reached only with garbage. */
  onGarbage(): void {
    if (this.hasSettled) this.#motionAtHigh = "idle";
  }

  onDump(level: Level, isOutOfTurn: boolean): void {
    const isHigh = isOutOfTurn || level.inUse >= this.#highest + LEAST_STEP / 2;
    this.#motionAtHigh = isHigh ? this.#motion : "idle";
    // The dump's collection has left no young garbage.
    this.#latest = { ...level, old: level.used };
    this.#highest = Math.max(this.#highest, level.inUse);
    this.#still = { inUse: 0, idleMs: 0, readings: 0 };
    this.#wasNearLimit ||= this.#isNearLimit;
    if (isOutOfTurn) this.#dumpsLeft = Math.max(0, this.#dumpsLeft - 1);
  }
}
