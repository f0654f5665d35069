// A table of any length, of which only the rows in sight exist.
import { type Field, fieldOf, type Place, printable } from "@profpipe/core";
import {
  elementScroll,
  observeElementOffset,
  observeElementRect,
  Virtualizer,
} from "@tanstack/virtual-core";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useReducer, useRef, useState } from "preact/hooks";
import { asksForMenu, asksToCopy } from "./actions.js";
import { endsInPlace, isNoise, locationOf, nameOf, share, textOf } from "./figures.js";
import { reveal, useKeptScroll, useSize } from "./hooks.js";
import { useScene } from "./scene.js";

const ROW = 24;
/** How many stay in sight above a row that is scrolled to. */
const ROWS_ABOVE = 8;

interface Props<Row> {
  readonly label: string;
  readonly columns: readonly Field[];
  readonly rows: readonly Row[];
  /** An index, or -1. */
  readonly chosen: number;
  readonly onChoose: (row: Row) => void;
  readonly onOpen?: (row: Row) => void;
  readonly onMenu?: (row: Row, x: number, y: number) => void;
  /** A column's key, with `-` before it for the unusual direction. */
  readonly sort?: string;
  readonly onSort?: (sort: string) => void;
  /** Makes it a tree. `isOpen` is `undefined` for a leaf. */
  readonly branchOf?: (row: Row) => { depth: number; isOpen: boolean | undefined };
  /** Scrolls to the chosen row when the rows change, unless the address says where to. */
  readonly startsAtChosen?: boolean;
  /** True if it has used the key. */
  readonly onKey?: (key: string) => boolean;
}

export function Grid<Row extends object>(props: Props<Row>): JSX.Element {
  const { label, rows, chosen, sort, onChoose, onOpen, onMenu, onSort, branchOf } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const { columns, widths, least } = arranged(props.columns, useSize(scroller).width);
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const options = {
    ...{
      count: rows.length,
      overscan: 8,
      observeElementRect,
      observeElementOffset,
      scrollToFn: elementScroll,
    },
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW,
    onChange: () => redraw(),
  };
  const [list] = useState(() => new Virtualizer<HTMLDivElement, Element>(options));
  list.setOptions(options);
  useLayoutEffect(() => list._didMount(), []);
  useLayoutEffect(() => list._willUpdate());
  const keepScroll = useKeptScroll(scroller, rows, () =>
    props.startsAtChosen ? (chosen - ROWS_ABOVE) * ROW : 0,
  );
  const wasChosen = useRef({ rows, chosen });
  useLayoutEffect(() => {
    // Not where the rows have changed under the choice, as after a sort.
    const hasMoved = wasChosen.current.rows === rows && wasChosen.current.chosen !== chosen;
    if (hasMoved && chosen >= 0) reveal(scroller.current, chosen * ROW, (chosen + 2) * ROW + 2);
    wasChosen.current = { rows, chosen };
  });

  function openMenuByKey(): void {
    const { left = 0, bottom = 0 } =
      document.getElementById(`row-${chosen}`)?.getBoundingClientRect() ?? {};
    if (chosen >= 0) onMenu?.(rows[chosen], left + 40, bottom);
  }
  function onKeyDown(event: KeyboardEvent): void {
    const { name, path = name } = (rows[chosen] ?? {}) as { name?: string; path?: string };
    // Where there are both, a name is what a search or a command takes.
    const text = columns.some(({ key }) => key === "name") ? name : path;
    if (asksToCopy(event) && text !== undefined) void navigator.clipboard.writeText(text);
    if (
      event.target !== scroller.current ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey ||
      rows.length === 0
    )
      return;
    const page = Math.floor((scroller.current?.clientHeight ?? 0) / ROW) - 2;
    const step = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity,
    }[event.key];
    if (step) onChoose(rows[Math.max(0, Math.min(rows.length - 1, chosen + step))]);
    else if (event.key === "Enter" && chosen >= 0) onOpen?.(rows[chosen]);
    else if (asksForMenu(event)) openMenuByKey();
    else if (!props.onKey?.(event.key)) return;
    event.preventDefault();
  }

  function headingOf(field: Field): JSX.Element {
    const isSorted = sort?.replace(/^-/, "") === field.key;
    const ascends = sort?.startsWith("-") === (field.unit !== undefined);
    const title = printable(field.title) || "status";
    return (
      <div
        role="columnheader"
        class={field.unit && "number"}
        aria-sort={isSorted ? (ascends ? "ascending" : "descending") : undefined}
      >
        {onSort ? (
          <button onClick={() => onSort(sort === field.key ? `-${field.key}` : field.key)}>
            {title}
          </button>
        ) : (
          title
        )}
      </div>
    );
  }
  function rowAt(index: number): JSX.Element {
    const row = rows[index];
    const branch = branchOf?.(row);
    const twisty = branch && (
      <span
        class="twisty"
        style={{ marginLeft: `${Math.min(branch.depth, 24) * 14}px` }}
        onClick={(event) => event.detail < 2 && onOpen?.(row)}
        onDblClick={(event) => event.stopPropagation()}
      >
        {branch.isOpen === undefined ? "" : branch.isOpen ? "▾" : "▸"}
      </span>
    );
    return (
      <div
        key={index}
        id={`row-${index}`}
        role="row"
        aria-rowindex={index + 2}
        aria-selected={index === chosen}
        aria-level={branch && branch.depth + 1}
        aria-expanded={branch?.isOpen}
        style={{ top: `${index * ROW}px` }}
        onClick={() => onChoose(row)}
        // A double click that opens a row is not meant to select a word.
        onMouseDown={(event) => branch && event.detail > 1 && event.preventDefault()}
        onDblClick={() => branch && onOpen?.(row)}
        onContextMenu={(event) => {
          if (!onMenu || !getSelection()?.isCollapsed) return;
          event.preventDefault();
          onChoose(row);
          onMenu(row, event.clientX, event.clientY);
        }}
      >
        {columns.map((field) => (
          <Cell {...{ row, field }}>{field.key === "name" && twisty}</Cell>
        ))}
      </div>
    );
  }

  const items = list.getVirtualItems().filter(({ index }) => index < rows.length);
  return (
    <div
      ref={scroller}
      class="grid"
      role={branchOf ? "treegrid" : "grid"}
      aria-label={label}
      aria-rowcount={rows.length + 1}
      aria-activedescendant={
        items.some(({ index }) => index === chosen) ? `row-${chosen}` : undefined
      }
      tabIndex={0}
      style={{
        "--columns": widths.join(" "),
        "--least": `${least}px`,
      }}
      onKeyDown={onKeyDown}
      onScroll={keepScroll}
      onContextMenu={(event) =>
        event.target === scroller.current && onMenu && (event.preventDefault(), openMenuByKey())
      }
    >
      <div role="rowgroup" class="heads">
        <div role="row" aria-rowindex={1}>
          {columns.map(headingOf)}
        </div>
      </div>
      <div role="rowgroup" class="rows" style={{ height: `${rows.length * ROW}px` }}>
        {items.map(({ index }) => rowAt(index))}
      </div>
    </div>
  );
}

/** The columns of text that share the room which is left, and how much each takes. */
const STRETCH: Readonly<Record<string, number | undefined>> = {
  name: 3,
  path: 4,
  contents: 2,
  gained: 3,
  text: 2,
};

function leastOf({ key, title, unit, shareOf, words }: Field): number {
  if (unit) return Math.max(shareOf === undefined ? 88 : 140, 8 * Math.min(title.length, 20) + 20);
  return STRETCH[key]
    ? 50 * STRETCH[key] + 30
    : words || key === "status" || key === "trend"
      ? 66
      : 138;
}

/** Where a table must be scrolled sideways, what a row is about and its main figure fill the first screen. */
function arranged(
  all: readonly Field[],
  room: number,
): { columns: readonly Field[]; widths: string[]; least: number } {
  const sum = (fields: readonly Field[]): number =>
    fields.reduce((width, field) => width + leastOf(field), 0);
  const lead = all.find(({ key }) => key === "name") ?? all.at(-1);
  if (room >= sum(all) || !lead) return { columns: all, widths: all.map(widthOf), least: sum(all) };
  const rest = [...new Set([...all.filter(({ key }) => key === "delta"), ...all])].filter(
    (field) => field !== lead,
  );
  const own = Math.max(120, Math.min(400, room - sum(rest.slice(0, 1))));
  return {
    columns: [lead, ...rest],
    widths: [`${own}px`, ...rest.map(widthOf)],
    least: own + sum(rest),
  };
}

function widthOf(field: Field): string {
  return STRETCH[field.key] && !field.unit
    ? `minmax(0, ${STRETCH[field.key]}fr)`
    : `${leastOf(field)}px`;
}

function Cell({
  row,
  field,
  children,
}: {
  row: object;
  field: Field;
  children: ComponentChildren;
}): JSX.Element {
  const { isHeap } = useScene().survey;
  if (field.key === "name") {
    const keepsEnd = isHeap || endsInPlace(row as Place);
    const [name, location] = [nameOf(row as Place), locationOf(row as Place)];
    return (
      <div role="gridcell" class="place" title={`${name} ${location}`}>
        {children}
        {keepsEnd ? <Tail class="name" text={name} /> : <span class="name">{name}</span>}{" "}
        {location && <Tail class="location" text={location} />}
      </div>
    );
  }
  const value = fieldOf(row, field.key);
  const text = textOf(row, field);
  if (typeof value !== "number" || !field.unit)
    return (
      <div role="gridcell" title={text} class={field.key === "path" ? "tail" : undefined}>
        <bdi dir="ltr">{text}</bdi>
      </div>
    );
  const change = field.key.includes(".") ? (fieldOf(row, field.key.split(".")[0]) as object) : row;
  const trend = !field.signed
    ? ""
    : value === 0 || isNoise(change)
      ? "muted"
      : value > 0
        ? "grew"
        : "shrank";
  const part = field.shareOf ? Math.min(1, Math.abs(value / field.shareOf)) : undefined;
  return (
    <div
      role="gridcell"
      class={`number ${trend}`}
      title={`${value} ${field.unit}`}
      style={part === undefined ? undefined : { "--part": `${100 * part}%` }}
    >
      {text}
      {field.shareOf !== undefined && <span class="share"> {share(value, field.shareOf)}</span>}
    </div>
  );
}

/** A path that is too long loses its start, since its end says more. */
export function Tail({ class: kind, text }: { class: string; text: string }): JSX.Element {
  return (
    <span class={`${kind} tail`}>
      <bdi dir="ltr">{text}</bdi>
    </span>
  );
}
