import { type Metric, type Origin, ProfpipeError, type Stacks } from "@profpipe/core";

/** The origins of a run, those without events included. */
export function originsOf({ origins, captures = [] }: Stacks): readonly Origin[] {
  return origins.length > 0 ? origins : captures.map(({ origin }) => origin);
}

/** The metrics that both runs have in the same unit, and the one among them to show. */
export function sharedMetrics(
  before: Stacks,
  after: Stacks,
  asked: string | undefined,
): { metrics: readonly Metric[]; metric: Metric } {
  // A run of which nothing at all is known is zero in whatever the other one measures.
  const [first, second] = [before, after].filter((run) => originsOf(run).length > 0);
  const metrics = (first ?? after).metrics.filter(
    (metric) => !second || second.metrics.some((other) => isSame(metric, other)),
  );
  const choices = asked === undefined ? [(first ?? after).metric, after.metric] : [asked];
  const [metric] = choices.flatMap((choice) => metrics.filter(({ name }) => name === choice));
  if (metric) return { metrics, metric };

  throw new ProfpipeError(
    "incompatible",
    `cannot compare ${describe(before, "before")} with ${describe(after, "after")}` +
      (asked === undefined ? "" : ` by ${asked}`),
    {
      hint: (spell) =>
        metrics.length > 0
          ? `Choose a metric that both have (${spell("metric", "NAME")}): ${metrics.map(({ name }) => name).join(", ")}.`
          : "They have no metric in common.",
    },
  );
}

function isSame(a: Metric, b: Metric): boolean {
  return a.name === b.name && a.unit === b.unit;
}

function describe(run: Stacks, otherwise: string): string {
  const metrics = run.metrics.map(({ name, unit }) =>
    name === unit ? name : `${name} in ${unit}`,
  );
  return `${originsOf(run).at(0)?.source ?? otherwise} (${metrics.join(", ")})`;
}
