import { formatValue, type ReducerOptions, type Table } from "@profpipe/core";
import { ACROSS_THE_BOARD, asOption, changeOf, formatBar } from "@profpipe/core/internal";
import type { Change, Trend } from "./trend.js";

export interface ChartOptions extends Pick<ReducerOptions, "spell"> {
  /** The most bars to draw; 50 unless given. They are the latest, or without an order the highest. */
  readonly bars?: number;
}

const MOST_EXPLAINED = 10;

/** Lays a trend out for people: a bar for each row, and then each change with its causes. */
export function chart(trend: Trend, { bars = 50, spell = asOption }: ChartOptions = {}): Table {
  const { by, find, unit, steps, outliers } = trend;
  const shown =
    find === "steps"
      ? trend.rows.slice(Math.max(0, trend.rows.length - bars))
      : trend.rows.toSorted((a, b) => b.mean - a.mean).slice(0, bars);
  const highest = shown.reduce((most, { mean }) => Math.max(most, mean), 0);
  const rows = shown.map((row) => ({
    ...row,
    value: row.name,
    bar: formatBar(row.mean / highest),
    mark: markOf(trend, row.name),
  }));

  const explain = (kind: string, change: Change): Table => {
    const [before, after] = [change.before, change.after].map((mean) => formatValue(mean, unit));
    const figures = steps.includes(change) ? `${before} to ${after}` : `${after} against ${before}`;
    const doubt = "One side has under three captures, so this may be a bad run and no step.";
    return {
      kind: "table",
      origins: [],
      name: `${kind} ${change.name}: ${figures} per capture (${shareOf(change)})`,
      columns: [
        { key: "delta", title: "self", unit, signed: true },
        { key: "name", title: "function" },
      ],
      rows: change.causes,
      notes: [
        ...change.causes
          .filter(({ isNew }) => isNew)
          .map(({ name }) => `${name} is new, and its figure includes what it calls.`),
        ...(change.tentative ? [doubt] : []),
        ...(change.acrossTheBoard ? [ACROSS_THE_BOARD] : []),
        ...(change.causes.length === 0 && !change.acrossTheBoard
          ? ["It is spread over many functions."]
          : []),
      ],
    };
  };
  const changes = [
    ...steps
      .toReversed()
      .map((step) => explain(step.tentative ? "Possible step at" : "Step at", step)),
    ...outliers.map((outlier) => explain("Outlier", outlier)),
  ];
  const more = changes.length - MOST_EXPLAINED;
  const none = `No ${find === "steps" ? "step" : "outlier"} was found that noise does not explain.`;
  const last = [
    ...(more > 0 ? [`… ${more} more; ${spell("json")} lists all.`] : []),
    ...(changes.length === 0 ? [none] : []),
  ];
  return {
    ...trend,
    summary: [{ key: "metric", title: "metric" }],
    columns: [
      { key: "value", title: by },
      ...trend.columns.filter(({ key }) => key === "captures" || key === "mean"),
      { key: "bar", title: "" },
      { key: "mark", title: "" },
    ],
    rows,
    omitted: trend.rows.length - rows.length,
    related: [
      ...changes.slice(0, MOST_EXPLAINED),
      ...last.map((note): Table => ({
        kind: "table",
        origins: [],
        columns: [],
        rows: [],
        notes: [note],
      })),
    ],
  };
}

/** What was found at a row, such as `step +12.0%`, or nothing. */
export function markOf({ steps, outliers }: Trend, name: string): string {
  const [step, outlier] = [steps, outliers].map((all) => all.find((each) => each.name === name));
  const change = step ?? outlier;
  if (!change) return "";
  const kind = step ? `${step.tentative ? "possible " : ""}step` : "outlier";
  return `${kind} ${shareOf(change)}${change.acrossTheBoard ? " across the board" : ""}`;
}

function shareOf({ before, after }: Change): string {
  const { ratio } = changeOf(before, after);
  return ratio === null ? "from 0" : (ratio > 0 ? "+" : "") + formatValue(ratio, "ratio");
}
