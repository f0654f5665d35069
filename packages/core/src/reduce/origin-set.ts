import { ProfpipeError } from "../errors.js";
import { metricOf, metrics } from "../events/metrics.js";
import { type Metric, type Origin, sectionName } from "../events/origin.js";

/** The origins that have reached a reducer. It refuses one that cannot be added to the others. */
export class OriginSet {
  readonly origins: Origin[] = [];
  /** The metric asked for or, failing that, the first origin's default. */
  metric: Metric;
  /** The metrics that all the origins have, in the first one's order. */
  shared: readonly Metric[];
  readonly #asked: string | undefined;
  readonly #seen = new Set<Origin>();
  #section: Origin | undefined;

  constructor(asked: string | undefined) {
    this.#asked = asked;
    const common = Object.values(metrics).find(({ name }) => name === asked);
    this.metric = common ?? { name: asked ?? "count", unit: "count" };
    this.shared = [this.metric];
  }

  add(origin: Origin): void {
    if (this.#seen.has(origin)) return;
    if (this.origins.length === 0) {
      this.metric = metricOf(origin, this.#asked);
      this.shared = origin.metrics;
    } else {
      if (!has(origin, this.metric)) throw this.#otherMetric(origin);
      this.shared = this.shared.filter((metric) => has(origin, metric));
    }
    if (origin.separate) this.#checkSection(origin);
    this.#seen.add(origin);
    this.origins.push(origin);
  }

  #checkSection(origin: Origin): void {
    const first = (this.#section ??= origin);
    if (sectionName(first) === sectionName(origin)) return;
    const names = `"${sectionName(first)}" and "${sectionName(origin)}"`;
    throw new ProfpipeError("incompatible", `the sections ${names} must not be added together`, {
      source: origin.source,
      hint: (spell) =>
        `Pick one (${spell("section", "NAME")}), or report them one by one with bySection().`,
    });
  }

  #otherMetric(origin: Origin): ProfpipeError {
    const describe = ({ name, unit }: Metric): string =>
      name === unit ? name : `${name} in ${unit}`;
    const common = this.shared.filter((metric) => has(origin, metric)).map(({ name }) => name);
    return new ProfpipeError(
      "incompatible",
      `cannot add ${origin.source} (${origin.metrics.map(describe).join(", ")}) ` +
        `to ${this.origins[0].source} (${describe(this.metric)})`,
      {
        hint: (spell) =>
          common.length > 0
            ? `Choose a metric that both have (${spell("metric", "NAME")}): ${common.join(", ")}.`
            : "They have no metric in common, so report on them one at a time.",
      },
    );
  }
}

function has(origin: Origin, { name, unit }: Metric): boolean {
  return origin.metrics.some((metric) => metric.name === name && metric.unit === unit);
}
