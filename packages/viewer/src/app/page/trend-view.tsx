// The total of a capture by release, day or host, and the changes that noise does not explain.
import { formatValue, printable } from "@profpipe/core";
import { markOf, type Trend } from "@profpipe/reducer-trend";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import uPlot from "uplot";
import { adjust, type View } from "./address.js";
import { locationOf, nameOf, signed } from "./figures.js";
import { useDark, useSize } from "./hooks.js";
import { Entries, Link } from "./links.js";
import { pickOf } from "./pick.js";
import { useScene } from "./scene.js";
import { RowsView, useTable } from "./table-view.js";
import { rowItem } from "./trend-rows.js";

const LONGEST_LABEL = 14;
const TO_TABLE: View = {
  view: "table",
  pick: undefined,
  sort: undefined,
  scroll: undefined,
  search: undefined,
};

export function TrendView(): JSX.Element {
  const asked = useTable<Trend>();
  const trend = asked.value?.report;
  const value = useMemo(() => {
    if (!asked.value || !trend) return undefined;
    const rows = trend.rows.map((row) => ({ ...row, mark: markOf(trend, row.name) }));
    const columns = [...trend.columns, { key: "mark", title: "change" }];
    const summary = [{ key: "metric", title: "In one capture:" }];
    return { ...asked.value, report: { ...trend, rows, columns, summary } };
  }, [asked.value]);
  return (
    <>
      <RowsView asked={{ ...asked, value }} chart={trend && <TrendPlot trend={trend} />} />
      {trend && <Changes trend={trend} />}
    </>
  );
}

function Changes({ trend }: { trend: Trend }): JSX.Element {
  const { content, by } = useScene();
  const { rows, steps, outliers, unit } = trend;
  const changes = [...steps.toReversed(), ...outliers];

  /** The diff of a row with the nearest usual one, if the page can get their captures. */
  function diffOf(name: string): View | undefined {
    const names = rows.map((row) => row.name);
    const at = names.indexOf(name);
    const usual = [...names.slice(0, at).reverse(), ...names.slice(at + 1)].find((other) =>
      outliers.every((outlier) => outlier.name !== other),
    );
    const pair = [usual ?? name, name];
    const counts = pair.map((each) => rowItem(content, by, each)?.files.length ?? 0);
    if (usual === undefined || counts.includes(0)) return undefined;
    const sides = { rows: pair, trend: by, input: undefined, base: undefined };
    return { ...sides, ...TO_TABLE, runs: counts.some((count) => count > 1) };
  }
  function changeOf({ name, before, after, causes }: Trend["steps"][number]): JSX.Element {
    const diff = diffOf(name);
    return (
      <>
        <Entries
          title={`${printable(name)}: ${markOf(trend, name)}`}
          entries={[
            {
              figure: signed(after - before, unit),
              name: `in all, from ${formatValue(before, unit)} to ${formatValue(after, unit)}`,
            },
            ...causes.map((cause) => ({
              figure: signed(cause.delta, unit),
              part: cause.delta / (after - before),
              name: nameOf(cause),
              location: locationOf(cause),
              to: diff ? { ...diff, pick: pickOf(cause) } : { ...TO_TABLE, search: nameOf(cause) },
            })),
          ]}
        />
        {diff && (
          <p class="actions">
            <Link to={diff}>Compare {diff.rows?.map((row) => printable(row)).join(" with ")}</Link>
          </p>
        )}
      </>
    );
  }
  return (
    <aside aria-label="Changes" tabIndex={0}>
      <h2>What noise does not explain</h2>
      {changes.length === 0 && <p class="muted">Nothing was found.</p>}
      {changes.map(changeOf)}
    </aside>
  );
}

function TrendPlot({ trend }: { trend: Trend }): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(holder);
  const isDark = useDark();
  const { rows, steps, unit, by } = trend;
  useLayoutEffect(() => {
    const element = holder.current as HTMLElement;
    const colour = (name: string): string =>
      getComputedStyle(element).getPropertyValue(`--${name}`);
    const line = { stroke: colour("line"), width: 1 };
    const axis = {
      stroke: colour("muted"),
      font: "11px system-ui, sans-serif",
      ticks: line,
      grid: line,
    };
    const label = (name = ""): string =>
      printable(
        name.length > LONGEST_LABEL ? `${name.slice(0, 6)}…${name.slice(7 - LONGEST_LABEL)}` : name,
      );
    const dots = (fill: string, size: number): uPlot.Series => ({
      paths: () => null,
      points: { show: true, size, fill, stroke: fill },
    });
    // The mean of each stretch between two steps.
    let level = steps.at(0)?.before ?? null;
    const levels = rows.map(
      ({ name }) => (level = steps.find((step) => step.name === name)?.after ?? level),
    );
    const options: uPlot.Options = {
      ...{ width, height, legend: { show: false }, cursor: { show: false }, select: undefined },
      scales: {
        x: { time: false, range: [-0.5, rows.length - 0.5] },
        y: { range: (_, least, most) => [Math.min(0, 1.1 * least), Math.max(0, 1.1 * most) || 1] },
      },
      axes: [
        {
          ...axis,
          grid: { show: false },
          size: 28,
          space: 20 + 6 * Math.max(...rows.slice(-100).map(({ name }) => label(name).length)),
          incrs: Array.from({ length: 18 }, (_, i) => [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3)),
          values: (_, places) => places.map((i) => label(rows[i]?.name)),
        },
        { ...axis, size: 72, values: (_, ticks) => ticks.map((tick) => formatValue(tick, unit)) },
      ],
      series: [
        {},
        {
          stroke: colour("muted"),
          dash: [4, 4],
          points: { show: false },
          paths: uPlot.paths.stepped?.({ align: 1 }),
        },
        dots(colour("busy"), rows.length > 100 ? 4 : 7),
        dots(colour("grew"), 10),
      ],
    };
    const marked = rows.map(({ name, mean }) => (markOf(trend, name) ? mean : null));
    const data: uPlot.AlignedData = [
      rows.map((_, i) => i),
      levels,
      rows.map(({ mean }) => mean),
      marked,
    ];
    const plot = width > 0 && rows.length > 0 ? new uPlot(options, data, element) : undefined;
    plot?.over.addEventListener("click", ({ offsetX }) => {
      const row = rows.at(Math.max(0, Math.round(plot.posToVal(offsetX, "x"))));
      if (row) adjust({ pick: pickOf(row) });
    });
    return () => plot?.destroy();
  }, [width, height, isDark, trend]);
  return (
    <div ref={holder} class="plot trend" role="img" aria-label={`The table's means by ${by}`} />
  );
}
