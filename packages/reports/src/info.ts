import {
  type Accumulator,
  type Capture,
  type CaptureSource,
  createReducer,
  type Field,
  formatValue,
  labelOf,
  type Labels,
  type Metric,
  type Origin,
  type ProfileEvent,
  type ReducerPlugin,
  type ReportBase,
  type Sections,
  sectionName,
  type Table,
  valueOf,
  type Warning,
} from "@profpipe/core";
import type { Filters } from "./filters/filters.js";

export const info: ReducerPlugin<
  Pick<Filters, "from" | "until">,
  (Table | Sections) & Described,
  "info"
> = {
  apiVersion: 1,
  name: "info",
  description: "format, metrics, totals and labels",
  details: "What a file holds: its format, its metrics with their totals, and its labels.",
  examples: [
    ["info track.dump", "the names to give to --metric, --by and --where"],
    ["info - --json < capture.gz", "from standard input, for a program"],
  ],
  filters: "none",
  report: (_, { events }) => events().pipe(createReducer(describe)),
};

interface Described {
  readonly format: string;
  /** A total is `null` across sections that must not be added together. */
  readonly metrics: readonly (Metric & { readonly total: number | null })[];
  readonly warnings: readonly Warning[];
  readonly partial: boolean;
}

/** What the events of one format and section add up to. */
interface Tally {
  readonly origin: Origin;
  events: number;
  readonly totals: number[];
  readonly labels: Map<string, Set<string | number>>;
  readonly seen: WeakSet<Labels>;
}

function add(tally: Tally, event: ProfileEvent): void {
  const { origin, totals, labels, seen } = tally;
  tally.events++;
  origin.metrics.forEach(({ name }, i) => (totals[i] += valueOf(event, name)));
  note(labels, "type", labelOf(event, "type"));
  if (event.kind === "heap-object") note(labels, "class", event.class);
  if (seen.has(event.labels)) return;
  seen.add(event.labels);
  for (const [name, value] of Object.entries(event.labels)) note(labels, name, value);
}

function note(labels: Tally["labels"], name: string, value: string | number | undefined): void {
  if (value === undefined) return;
  const values = labels.get(name);
  if (values) values.add(value);
  else labels.set(name, new Set([value]));
}

/** Inputs that cannot be added together are described one by one. */
function describe(from: CaptureSource | undefined): Accumulator<(Table | Sections) & Described> {
  const byKey = new Map<string, Tally>();
  const byOrigin = new WeakMap<Origin, Tally>();
  function tallyOf(origin: Origin): Tally {
    const known = byOrigin.get(origin);
    if (known) return known;
    const { format, metrics, separate } = origin;
    const key = JSON.stringify([format, metrics, separate && sectionName(origin)]);
    const totals = metrics.map(() => 0);
    const tally = byKey.get(key) ?? {
      origin,
      events: 0,
      totals,
      labels: new Map(),
      seen: new WeakSet(),
    };
    byKey.set(key, tally);
    byOrigin.set(origin, tally);
    return tally;
  }

  return {
    add: (event) => add(tallyOf(event.origin), event),
    report() {
      const captures = from?.captures ?? [];
      const tallies = [...new Set(captures.map(({ origin }) => tallyOf(origin)))];
      const sections = tallies.map((tally) => {
        const own = captures.filter(({ origin }) => tallyOf(origin) === tally);
        return tableOf(tally, own, tallies.length > 1);
      });
      if (sections.length === 1) return sections[0];
      const metrics = sections[0].metrics.map((metric) => ({ ...metric, total: null }));
      return { kind: "sections", ...factsOf(captures), metrics, sections };
    },
  };
}

function factsOf(captures: readonly Capture[]): Omit<Described, "metrics"> & ReportBase {
  return {
    format: [...new Set(captures.map(({ origin }) => origin.format))].join(", "),
    warnings: [...new Set(captures.flatMap(({ warnings }) => warnings))],
    partial: captures.some(({ partial }) => partial),
    origins: [],
    captures,
  };
}

function tableOf(tally: Tally, captures: Capture[], isOneOfMany: boolean): Table & Described {
  const { origin, totals, labels } = tally;
  const { period, defaultMetric } = origin;
  const metrics = origin.metrics.map((metric, i) => ({ ...metric, total: totals[i] }));
  const name = origin.separate ? sectionName(origin) : isOneOfMany && origin.format;
  const facts = {
    events: tally.events,
    labels: [...labels].map(([label, values]) => ({ name: label, distinct: values.size })),
    period: period?.value,
  };
  const examples = [...labels].map(([label, values]) => [label, examplesOf(values)] as const);
  const counters = new Map<string, number>();
  for (const [counter, value] of captures.flatMap((each) => Object.entries(each.counters))) {
    counters.set(counter, (counters.get(counter) ?? 0) + value);
  }
  return {
    kind: "table",
    ...(name && { name }),
    ...factsOf(captures),
    ...facts,
    metrics,
    summary: [
      { key: "events", title: "events", unit: "count" },
      { key: "period", title: "sampled every", unit: period?.unit },
    ],
    columns: [
      { key: "name", title: "metric" },
      { key: "total", title: "total", unitKey: "unit" },
      { key: "remark", title: "" },
    ],
    rows: metrics.map((each) => ({
      ...each,
      remark: each.name === defaultMetric ? "default" : "",
    })),
    related: [
      ...pairs("label", { key: "values", title: "values" }, examples),
      ...pairs("counter", { key: "value", title: "value", unit: "count" }, [...counters]),
    ],
  };
}

/** A table of names and their values, unless there are none. */
function pairs(title: string, field: Field, entries: (readonly [string, unknown])[]): Table[] {
  const columns = [{ key: "name", title }, field];
  const rows = entries.map(([name, value]) => ({ name, [field.key]: value }));
  return rows.length > 0 ? [{ kind: "table", origins: [], columns, rows }] : [];
}

const EXAMPLE_VALUES = 4;
const EXAMPLE_LENGTH = 24;

function examplesOf(values: ReadonlySet<string | number>): string {
  const first = [...values].slice(0, EXAMPLE_VALUES).map(String).map(shorten);
  const more = values.size - first.length;
  return first.join(", ") + (more > 0 ? ` and ${formatValue(more, "count")} more` : "");
}

function shorten(value: string): string {
  return value.length > EXAMPLE_LENGTH ? `${value.slice(0, EXAMPLE_LENGTH - 1)}…` : value;
}
