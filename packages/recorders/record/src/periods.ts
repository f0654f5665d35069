import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Warning } from "@profpipe/core";

/** The capture of one stretch of a recording. */
export interface Period {
  /** The file is removed once `onPeriod` has settled. */
  readonly path: string;
  /** When the stretch began. */
  readonly time: Date;
  readonly warnings: readonly Warning[];
}

/** Writes what has been recorded since the last call. */
type Cut = (path: string) => Promise<readonly Warning[]>;

/** Cuts a recording into captures, and hands them on one at a time. The recording never waits for that. */
export class Periods {
  readonly #folder: string;
  readonly #everyMs: number;
  readonly #onPeriod: (period: Period) => unknown;
  #time = new Date();
  #count = 0;
  #timer: NodeJS.Timeout | undefined;
  #cutting: Promise<void> | undefined;
  #handing: Promise<unknown> = Promise.resolve();
  readonly #errors: unknown[] = [];

  constructor(folder: string, everyMs: number, onPeriod: (period: Period) => unknown) {
    this.#folder = folder;
    this.#everyMs = everyMs;
    this.#onPeriod = onPeriod;
  }

  start(cut: Cut): void {
    this.#time = new Date();
    const next = async (): Promise<void> => {
      const [path, end] = [join(this.#folder, `period-${++this.#count}`), new Date()];
      await cut(path).then(
        (warnings) => this.#hand(path, warnings, end),
        (error: unknown) => this.#errors.push(error),
      );
      this.#cutting = undefined;
    };
    this.#timer = setInterval(() => void (this.#cutting ??= next()), this.#everyMs);
  }

  /** For the end of the program, before the last capture is written. */
  async stop(): Promise<void> {
    clearInterval(this.#timer);
    await this.#cutting;
  }

  /** Hands on the last capture, and throws the first error that any period had. */
  async finish(path: string, warnings: readonly Warning[]): Promise<void> {
    await this.stop();
    this.#hand(path, warnings, new Date());
    await this.#handing;
    if (this.#errors.length > 0) throw this.#errors[0];
  }

  #hand(path: string, warnings: readonly Warning[], end: Date): void {
    if (!existsSync(path)) return;
    const period = { path, time: this.#time, warnings };
    this.#time = end;
    this.#handing = this.#handing
      .then(() => this.#onPeriod(period))
      .finally(() => rm(path, { force: true }))
      .catch((error: unknown) => this.#errors.push(error));
  }
}
