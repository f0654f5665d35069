import type { ProfileEvent } from "../events/event.js";
import { valueOf } from "../events/metrics.js";
import type { Metric, Origin } from "../events/origin.js";
import type { Stacks } from "../reports/report.js";
import { checkMemory } from "../util/check-memory.js";
import { Column } from "../util/column.js";
import { type RunColumn, RunWeights } from "./run-weights.js";
import { varianceOf } from "./sampling.js";

/** Keeps what a collector's sums lose: each entry's sampling variance, and its weight in each run. */
export class NoiseCollector {
  readonly #variances = new Column(Float64Array);
  readonly #runs: RunWeights | undefined;
  #metric = "";
  #varianceOf: ReturnType<typeof varianceOf>;
  #run: Column<Float64Array> | undefined;

  constructor(hasRuns: boolean) {
    this.#runs = hasRuns ? new RunWeights() : undefined;
  }

  switchOrigin(origin: Origin, metric: Metric): void {
    this.#metric = metric.name;
    this.#varianceOf = varianceOf(origin, metric, this.#runs !== undefined);
    this.#run = this.#runs?.of(origin);
  }

  add(entry: number, event: ProfileEvent): void {
    if (this.#varianceOf) addAt(this.#variances, entry, this.#varianceOf(event));
    if (this.#run) addAt(this.#run, entry, valueOf(event, this.#metric));
  }

  /** Adds the figures to a report, and turns its sums into means. */
  complete(stacks: Stacks): Stacks {
    const { origins, captures = [] } = stacks;
    const runs = this.#runs?.all(
      origins.length > 0 ? origins : captures.map(({ origin }) => origin),
    );
    const isSampled = this.#variances.length > 0 && !(runs && areIdentical(runs));
    if (!runs && !isSampled) return stacks;
    const count = runs?.length ?? 1;
    const entries = stacks.entries.map(({ stack, labels, values, last }, entry) => {
      checkMemory();
      return {
        stack,
        labels,
        values: runs ? values.map((sum) => sum / count) : values,
        last,
        variance: isSampled ? (this.#variances.data[entry] ?? 0) / count : undefined,
        runs: runs?.map(({ weights }) => weights.data[entry] ?? 0),
      };
    });
    return { ...stacks, entries, ...(runs && { runs: runs.map(({ source }) => source) }) };
  }
}

/** Runs that agree in every entry were counted, not sampled. */
function areIdentical([{ weights: first }, ...others]: readonly RunColumn[]): boolean {
  return others.every(
    ({ weights }) =>
      weights.length === first.length && weights.view().every((each, i) => each === first.data[i]),
  );
}

function addAt(column: Column<Float64Array>, index: number, value: number): void {
  column.extend(index + 1);
  column.data[index] += value;
}
