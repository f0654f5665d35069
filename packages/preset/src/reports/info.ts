import {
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
  type Reducer,
  type ReducerPlugin,
  type Sections,
  sectionName,
  type Table,
  valueOf,
  type Warning,
} from "@profpipe/core";

export const info: ReducerPlugin<object> = {
  apiVersion: 1,
  name: "info",
  description: "format, metrics, totals and labels",
  details: "What a file holds: its format, its metrics with their totals, and its labels.",
  examples: [
    ["info track.dump", "the names to give to --metric, --by and --where"],
    ["info - --json < capture.gz", "from standard input, for a program"],
  ],
  filters: "none",
  report(_, { events }) {
    const from = events();
    return from.pipe(describe(from));
  },
};

interface MetricTotal extends Metric {
  /** `null` across sections that must not be added together. */
  readonly total: number | null;
}

interface Described {
  readonly format: string;
  readonly metrics: readonly MetricTotal[];
  readonly warnings: readonly Warning[];
  readonly partial: boolean;
}

/** What the events of one format and section add up to. */
class Tally {
  readonly origin: Origin;
  readonly totals: number[];
  readonly labels = new Map<string, Set<string | number>>();
  readonly #seen = new WeakSet<Labels>();

  constructor(origin: Origin) {
    this.origin = origin;
    this.totals = origin.metrics.map(() => 0);
  }

  add(event: ProfileEvent): void {
    this.origin.metrics.forEach(({ name }, i) => (this.totals[i] += valueOf(event, name)));
    this.#note("type", labelOf(event, "type"));
    if (event.kind === "heap-object") this.#note("class", event.class);
    if (this.#seen.has(event.labels)) return;
    this.#seen.add(event.labels);
    for (const [name, value] of Object.entries(event.labels)) this.#note(name, value);
  }

  #note(name: string, value: string | number | undefined): void {
    if (value === undefined) return;
    const values = this.labels.get(name);
    if (values) values.add(value);
    else this.labels.set(name, new Set([value]));
  }
}

/** Inputs that cannot be added together are described one by one. */
function describe(from: CaptureSource): Reducer<(Table | Sections) & Described> {
  return createReducer(() => {
    const byKey = new Map<string, Tally>();
    const byOrigin = new WeakMap<Origin, Tally>();
    function tallyOf(origin: Origin): Tally {
      let tally = byOrigin.get(origin);
      if (tally) return tally;
      const { format, metrics, separate } = origin;
      const key = JSON.stringify([format, metrics, separate && sectionName(origin)]);
      tally = byKey.get(key) ?? new Tally(origin);
      byKey.set(key, tally);
      byOrigin.set(origin, tally);
      return tally;
    }

    return {
      add: (event) => tallyOf(event.origin).add(event),
      report() {
        const { captures } = from;
        const tallies = [...new Set(captures.map(({ origin }) => tallyOf(origin)))];
        const sections = tallies.map((tally) =>
          tableOf(
            tally,
            captures.filter(({ origin }) => tallyOf(origin) === tally),
            tallies.length > 1,
          ),
        );
        if (sections.length === 1) return sections[0];
        const metrics = sections[0].metrics.map((metric) => ({ ...metric, total: null }));
        return { kind: "sections", ...factsOf(captures), metrics, sections };
      },
    };
  });
}

function factsOf(
  captures: readonly Capture[],
): Omit<Described, "metrics"> & Pick<Table, "origins" | "captures"> {
  return {
    format: [...new Set(captures.map(({ origin }) => origin.format))].join(", "),
    warnings: [...new Set(captures.flatMap(({ warnings }) => warnings))],
    partial: captures.some(({ partial }) => partial),
    origins: [],
    captures,
  };
}

const METRIC_COLUMNS: readonly Field[] = [
  { key: "name", title: "metric" },
  { key: "total", title: "total", unitKey: "unit" },
  { key: "remark", title: "" },
];

function tableOf(
  tally: Tally,
  captures: readonly Capture[],
  isOneOfMany: boolean,
): Table & Described {
  const { origin, totals } = tally;
  const { period } = origin;
  const metrics = origin.metrics.map((metric, i) => ({ ...metric, total: totals[i] }));
  const name = origin.separate ? sectionName(origin) : isOneOfMany && origin.format;
  const facts = {
    events: captures.reduce((sum, { events }) => sum + events, 0),
    labels: [...tally.labels].map(([label, values]) => ({ name: label, distinct: values.size })),
    period: period?.value,
  };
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
    columns: METRIC_COLUMNS,
    rows: metrics.map((metric) => ({
      ...metric,
      remark: metric.name === origin.defaultMetric ? "default" : "",
    })),
    related: [labelsTable(tally), countersTable(captures)].filter(({ rows }) => rows.length > 0),
  };
}

const EXAMPLE_VALUES = 4;
const EXAMPLE_LENGTH = 24;

function labelsTable({ labels }: Tally): Table {
  const rows = [...labels].map(([name, values]) => {
    const first = [...values].slice(0, EXAMPLE_VALUES).map(String).map(shorten);
    const more = values.size - first.length;
    return {
      name,
      values: first.join(", ") + (more > 0 ? ` and ${formatValue(more, "count")} more` : ""),
    };
  });
  const columns = [
    { key: "name", title: "label" },
    { key: "values", title: "values" },
  ];
  return { kind: "table", origins: [], columns, rows };
}

function shorten(value: string): string {
  return value.length > EXAMPLE_LENGTH ? `${value.slice(0, EXAMPLE_LENGTH - 1)}…` : value;
}

function countersTable(captures: readonly Capture[]): Table {
  const sums = new Map<string, number>();
  for (const [name, value] of captures.flatMap(({ counters }) => Object.entries(counters))) {
    sums.set(name, (sums.get(name) ?? 0) + value);
  }
  const columns = [
    { key: "name", title: "counter" },
    { key: "value", title: "value", unit: "count" },
  ];
  return {
    kind: "table",
    origins: [],
    columns,
    rows: [...sums].map(([name, value]) => ({ name, value })),
  };
}
