import { formatValue, type Func, type ProfileEvent, valueOf, type Warning } from "@profpipe/core";

/** Nearly every bundle has a few helpers without a position, which are not worth a word. */
const NOTABLE_SHARE = 0.05;

/** Weighs the functions that a sound map has no position for. */
export class Gaps {
  readonly funcs: WeakSet<Func> = new WeakSet();
  readonly #byFile = new Map<string, number>();
  #total = 0;

  add(event: ProfileEvent): void {
    const weight = Math.abs(valueOf(event, event.origin.defaultMetric));
    const func = event.stack?.frame.func;
    this.#total += weight;
    if (func && this.funcs.has(func))
      this.#byFile.set(func.file, (this.#byFile.get(func.file) ?? 0) + weight);
  }

  warnings(): Warning[] {
    return [...this.#byFile]
      .filter(([, weight]) => weight > NOTABLE_SHARE * this.#total)
      .map(([file, weight]) => ({
        code: "unmapped",
        message: `the source map of ${file} has no positions for some functions, which have ${formatValue(weight / this.#total, "ratio")} and stay as they were.`,
      }));
  }
}
