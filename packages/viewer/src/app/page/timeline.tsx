// A strip for each thread, on which a stretch of time is chosen for every view.
import { formatValue, printable } from "@profpipe/core";
import type { Spike } from "@profpipe/reducer-timeline";
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import type { Memory, Survey, Thread } from "../protocol.js";
import { narrowed } from "./actions.js";
import { go } from "./address.js";
import { signed } from "./figures.js";
import { useAnswer, useDark, useSize } from "./hooks.js";
import { useScene, withQuery } from "./scene.js";
import { nanosecondsOf, offsetText, rangeOf } from "./time-range.js";

type Times = NonNullable<Survey["times"]>;
type Span = readonly [from: number, until: number];

/** Each strip takes two passes over the samples. */
const FIRST_THREADS = 8;
const [MOST_BARS, SAMPLES_PER_BAR] = [400, 10];
/** In pixels. Less is a click. */
const SHORTEST_DRAG = 3;
const isOnThread = (condition: string): boolean => /^(process|thread)=/.test(condition);

export function Timeline({ times, memory }: { times: Times; memory?: Memory }): JSX.Element {
  const { view } = useScene();
  const { end, threads } = times;
  const [count, setCount] = useState(FIRST_THREADS);
  const [dragged, setDragged] = useState<Span>();
  const hasRange = (view.from ?? view.until) !== undefined;
  const chosen =
    dragged ??
    (hasRange
      ? ([nanosecondsOf(view.from) ?? 0, nanosecondsOf(view.until) ?? end] as const)
      : undefined);

  function onPointerDown(down: PointerEvent): void {
    const track = down.currentTarget as HTMLElement;
    if (down.button !== 0 || (down.target as Element).closest("button")) return;
    const { left, width } = track.getBoundingClientRect();
    const timeOf = ({ clientX }: PointerEvent): number =>
      end * Math.min(1, Math.max(0, (clientX - left) / width));
    const spanTo = (now: PointerEvent): Span => [
      Math.min(timeOf(down), timeOf(now)),
      Math.max(timeOf(down), timeOf(now)),
    ];
    track.setPointerCapture(down.pointerId);
    track.onpointermove = (move) => setDragged(spanTo(move));
    track.onpointercancel = track.onpointerup = (up) => {
      track.onpointermove = track.onpointerup = track.onpointercancel = null;
      setDragged(undefined);
      const [from, until] = spanTo(up);
      const isClick = ((until - from) / end) * width < SHORTEST_DRAG;
      if (up.type === "pointerup")
        go(isClick ? { from: undefined, until: undefined } : rangeOf(from, until));
    };
  }

  const field = (key: "from" | "until", usual: number): JSX.Element => (
    <input
      aria-label={key === "from" ? "From" : "Until"}
      placeholder={offsetText(usual, end)}
      value={view[key] ?? ""}
      onChange={(event) => go({ [key]: event.currentTarget.value.trim() || undefined })}
    />
  );
  return (
    <section class="timeline" aria-label="Timeline">
      <div class="strips">
        {threads.slice(0, count).map((thread) => (
          <Strip key={String(thread.where)} {...{ thread, times, chosen, onPointerDown }} />
        ))}
        {threads.length > count && (
          <button onClick={() => setCount(count * 4)}>
            More of the {formatValue(threads.length, "count")} threads
          </button>
        )}
      </div>
      {memory?.every && <MemoryStrips {...{ memory, end, onPointerDown }} />}
      <div class="strip axis">
        <div class="range">
          {field("from", 0)}–{field("until", end)}
        </div>
        <Plot end={end} />
      </div>
    </section>
  );
}

/** For a capture whose events have no times, so that no stretch can be chosen. */
export function MemoryTimeline({ memory }: { memory: Memory }): JSX.Element {
  const end = (memory.every ?? 1) * memory.courses[0].bytes.length;
  return (
    <section class="timeline" aria-label="Memory over time">
      <MemoryStrips {...{ memory, end }} />
      {memory.every && (
        <div class="strip axis">
          <span />
          <Plot end={end} />
        </div>
      )}
    </section>
  );
}

const MEMORY_NAMES: Partial<Record<string, string>> = { rss: "resident", live_bytes: "live" };

interface MemoryProps {
  readonly memory: Memory;
  readonly end: number;
  readonly onPointerDown?: (event: PointerEvent) => void;
}

function MemoryStrips({
  memory: { every = 1, courses },
  end,
  onPointerDown,
}: MemoryProps): JSX.Element {
  return (
    <div class={onPointerDown ? "memory" : "memory fixed"}>
      {courses.map(({ name, bytes }) => (
        <div class="level" key={name}>
          <span class="muted">
            {MEMORY_NAMES[name] ?? name}, up to {formatValue(Math.max(...bytes), "bytes")}
          </span>
          <div class="gauge" onPointerDown={onPointerDown}>
            <Plot end={end} every={every} totals={bytes} />
          </div>
        </div>
      ))}
    </div>
  );
}

interface StripProps {
  readonly thread: Thread;
  readonly times: Times;
  readonly chosen: Span | undefined;
  readonly onPointerDown: (event: PointerEvent) => void;
}

function Strip({ thread, times, chosen, onPointerDown }: StripProps): JSX.Element {
  const { helper, common, view, unit } = useScene();
  const { end, samples, threads } = times;
  const others = view.where?.filter((condition) => !isOnThread(condition)) ?? [];
  const own = threads.length > 1 ? thread.where : [];
  const every = Math.ceil(
    end / Math.min(MOST_BARS, Math.max(20, samples / threads.length / SAMPLES_PER_BAR)),
  );
  const question = withQuery(common, {
    report: "timeline",
    from: undefined,
    until: undefined,
    where: [...others, ...own],
  });
  const { value, isBusy, error } = useAnswer(
    () => helper.strip(question, every, `strip ${String(own)}`),
    question,
  );
  const isChosen = own.length > 0 && own.every((condition) => view.where?.includes(condition));
  const place = (from: number, until: number): Record<string, string> => ({
    left: `${(100 * from) / end}%`,
    width: `${(100 * (Math.min(until, end) - from)) / end}%`,
  });

  function markOf({ start, end: ended, delta, causes, labels }: Spike): JSX.Element | null {
    if (start === null || ended === null) return null;
    const cause = causes.length > 0 ? ` in ${printable(causes[0].shortPath)}` : "";
    const frame = labels.game_frame ?? "";
    const label = `Spike ${frame === "" ? "" : `in game frame ${frame}, `}at ${formatValue(start, "nanoseconds")}: ${signed(delta, unit)}${cause}`;
    const choose = (): void => go({ ...rangeOf(start, ended), where: narrowed(view, own) });
    return (
      <button
        class="spike"
        style={place(start, ended)}
        title={label}
        aria-label={label}
        onClick={choose}
      />
    );
  }
  const name = printable(thread.name);
  return (
    <div class="strip" aria-busy={isBusy}>
      {own.length === 0 ? (
        <span class="thread">{name}</span>
      ) : (
        <button
          class="thread"
          title={`Show only ${name}`}
          aria-pressed={isChosen}
          onClick={() => go({ where: isChosen ? others : [...others, ...own] })}
        >
          {name}
        </button>
      )}
      <div class="track" title={error} onPointerDown={onPointerDown}>
        <Plot
          end={end}
          every={every}
          totals={value?.totals}
          full={unit === "nanoseconds" && !common.query.per ? every : undefined}
        />
        {chosen && <div class="chosen" style={place(...chosen)} />}
        {value?.spikes.map(markOf)}
      </div>
    </div>
  );
}

interface PlotProps {
  readonly end: number;
  /** Without it, the plot is the axis. */
  readonly every?: number;
  readonly totals?: readonly number[];
  /** The weight of a bar in which the thread never rests. */
  readonly full?: number;
}

function Plot({ end, every, totals, full }: PlotProps): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(holder);
  const isDark = useDark();
  useLayoutEffect(() => {
    const element = holder.current as HTMLElement;
    const { color } = getComputedStyle(element);
    const axis: uPlot.Axis = {
      ...{
        show: every === undefined,
        size: height - 1,
        gap: 0,
        space: 90,
        stroke: color,
        font: "11px system-ui, sans-serif",
      },
      grid: { show: false },
      ticks: { stroke: color, size: 4, width: 1 },
      incrs: Array.from({ length: 45 }, (_, i) => [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3)),
      // A label at either end would be cut in half.
      values: (_, times) =>
        times.map((time) =>
          time > 0 && time < end * (1 - 25 / width) ? formatValue(time, "nanoseconds") : "",
        ),
    };
    const heights = [...(totals ?? [0]), 0];
    const options: uPlot.Options = {
      ...{
        width,
        height,
        padding: [0, 0, 0, 0],
        legend: { show: false },
        cursor: { show: false },
        select: undefined,
      },
      scales: {
        x: { time: false, range: [0, end] },
        y: { range: (_, __, most) => [0, full ?? (most || 1)] },
      },
      axes: [axis, { show: false }],
      series: [
        {},
        {
          fill: color,
          width: 0,
          points: { show: false },
          paths: uPlot.paths.stepped?.({ align: 1 }),
        },
      ],
    };
    const plot =
      width > 0
        ? new uPlot(options, [heights.map((_, i) => i * (every ?? end)), heights], element)
        : undefined;
    return () => plot?.destroy();
  }, [width, height, isDark, totals, end, full]);
  return <div ref={holder} class="plot" />;
}
