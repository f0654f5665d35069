import type { ProfileEvent } from "../events/event.js";
import { valueOf } from "../events/metrics.js";
import type { Metric, Origin } from "../events/origin.js";
import type { Stacks } from "../reports/report.js";
import { checkMemory } from "../util/check-memory.js";
import { Column } from "../util/column.js";
import type { Sparse } from "../util/sparse.js";
import { RunWeights } from "./run-weights.js";
import { varianceOf } from "./sampling.js";

/** Keeps what a collector's sums lose: each entry's sampling variance, and its weight in each run. */
export class NoiseCollector {
  readonly #variances = new Column(Float64Array);
  readonly #runs: RunWeights | undefined;
  #metric = "";
  #varianceOf: ReturnType<typeof varianceOf>;
  #run = 0;

  constructor(hasRuns: boolean) {
    this.#runs = hasRuns ? new RunWeights() : undefined;
  }

  switchOrigin(origin: Origin, metric: Metric): void {
    this.#metric = metric.name;
    this.#varianceOf = varianceOf(origin, metric, this.#runs !== undefined);
    this.#run = this.#runs?.numberOf(origin) ?? 0;
  }

  add(entry: number, event: ProfileEvent): void {
    this.#runs?.add(entry, this.#run, valueOf(event, this.#metric));
    if (!this.#varianceOf) return;
    this.#variances.extend(entry + 1);
    this.#variances.data[entry] += this.#varianceOf(event);
  }

  /** Adds the figures to a report, and turns its sums into means. */
  complete(stacks: Stacks): Stacks {
    const { origins, captures = [] } = stacks;
    const runs = this.#runs?.all(
      origins.length > 0 ? origins : captures.map(({ origin }) => origin),
      stacks.entries.length,
    );
    const count = runs?.sources.length ?? 1;
    const isSampled = this.#variances.length > 0 && !(runs && areIdentical(runs.byEntry, count));
    if (!runs && !isSampled) return stacks;
    const entries = stacks.entries.map(({ stack, labels, values, last }, entry) => {
      checkMemory();
      return {
        stack,
        labels,
        values: runs ? values.map((sum) => sum / count) : values,
        last,
        variance: isSampled ? (this.#variances.data[entry] ?? 0) / count : undefined,
        runs: runs?.byEntry[entry],
      };
    });
    return { ...stacks, entries, ...(runs && { runs: runs.sources }) };
  }
}

/** Runs that agree in every entry were counted, not sampled. */
function areIdentical(byEntry: readonly Sparse[], runs: number): boolean {
  return byEntry.every(({ values }) =>
    values.every((each) => each === (values.length < runs ? 0 : values[0])),
  );
}
