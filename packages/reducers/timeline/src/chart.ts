import { type Field, formatLocation, formatValue, NONE, type Table } from "@profpipe/core";
import { formatBar } from "@profpipe/core/internal";
import type { Slice } from "./slices.js";
import type { Spike, Timeline } from "./timeline.js";

export interface ChartOptions {
  /** The most bars to draw; 50 unless given. With more slices, a bar is the busiest of several. */
  readonly bars?: number;
  /** How many spikes to explain; 5 unless given. */
  readonly spikes?: number;
}

/** Lays a timeline out for people: a bar for each slice, and then the spikes with their causes. */
export function chart(timeline: Timeline, { bars = 50, spikes = 5 }: ChartOptions = {}): Table {
  const { by, every, unit, startup, spikeCount } = timeline;
  const time = timeFormat(every ?? 1e6);
  const valueOf = (slice: Slice): string => String(slice.labels[by ?? ""] ?? NONE);
  const explained = new Map(
    timeline.spikes.slice(0, spikes).map((spike, i) => [spike, `spike ${i + 1}`]),
  );
  if (startup) explained.set(startup, "start-up");
  const isIn = (slice: Slice, spike: Spike): boolean =>
    every
      ? Number(slice.start) >= Number(spike.start) && Number(slice.end) <= Number(spike.end)
      : slice.labels === spike.labels;

  // The events without the label are no slice, and may outweigh them all.
  const slices = timeline.rows.filter((row) => by === undefined || row.labels[by] !== null);
  const other = timeline.rows.at(slices.length)?.total;
  const longest = slices.reduce((most, { total }) => Math.max(most, total), 0);
  const size = Math.max(1, Math.ceil(slices.length / bars));
  const rows = Array.from({ length: Math.ceil(slices.length / size) }, (_, i) => {
    const group = slices.slice(i * size, (i + 1) * size);
    const slice = group.reduce((a, b) => (b.total > a.total ? b : a));
    const marks = [...explained].filter(([spike]) => group.some((each) => isIn(each, spike)));
    const [bar, spike] = [
      formatBar(slice.total / longest),
      marks.map(([, name]) => name).join(", "),
    ];
    return { value: valueOf(slice), start: time(slice.start), total: slice.total, bar, spike };
  });

  // Without a figure that the samples support, the bars would draw the sampler's own beat.
  const isBare = timeline.median === null && timeline.worst === null && explained.size === 0;
  const noun = slices.length === 1 ? "slice" : "slices";
  const many = every
    ? `${noun} of ${formatValue(every, "nanoseconds")}`
    : `${noun}, one for each ${by}`;
  const notes = [
    `${formatValue(slices.length, "count")} ${many}.${size > 1 && !isBare ? ` Each bar is the busiest of ${size}.` : ""}`,
    ...(other ? [`${formatValue(other, unit)} has no ${by}, and is not drawn.`] : []),
    ...(timeline.notes ?? []),
  ];
  const columns: Field[] = [
    ...(by === undefined ? [] : [{ key: "value", title: by }]),
    ...(slices.length > 0 && slices.every(({ start }) => start === null)
      ? []
      : [{ key: "start", title: "start", unit: "nanoseconds" }]),
    { key: "total", title: "busy", unit },
    { key: "bar", title: "" },
    { key: "spike", title: "" },
  ];

  const related = [...explained].map(([spike, name]): Table => {
    const when = spike.start === null ? [] : [`${time(spike.start)} to ${time(spike.end)}`];
    const where = [...(by === undefined ? [] : [`${by} ${valueOf(spike)}`]), ...when].join(", ");
    return {
      kind: "table",
      origins: [],
      name: `${name[0].toUpperCase()}${name.slice(1)}: ${where}, ${formatValue(spike.total, unit)} busy`,
      columns: [
        { key: "delta", title: "growth", unit, signed: true },
        { key: "location", title: "location" },
        { key: "shortPath", title: "path" },
      ],
      rows: spike.causes.map((cause) => ({ ...cause, location: formatLocation(cause) })),
    };
  });
  const more = spikeCount - Math.min(spikes, timeline.spikes.length);
  const last =
    more > 0 ? `… ${more} more ${more === 1 ? "spike" : "spikes"}` : "No spike was found.";
  if (more > 0 || spikeCount === 0)
    related.push({ kind: "table", origins: [], columns: [], rows: [], notes: [last] });
  return { ...timeline, notes, columns: isBare ? [] : columns, rows: isBare ? [] : rows, related };
}

/** Seconds, with the digits that tell one slice from the next, so that they can be given to `--from`. */
export function timeFormat(step: number): (time: number | null) => string {
  let digits = 0;
  while (digits < 9 && step % 10 ** (9 - digits) !== 0) digits++;
  return (time) => (time === null ? "" : `${(time / 1e9).toFixed(digits)}s`);
}
