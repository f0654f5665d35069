import { type Field, formatValue, groupingOf, sortReport, type Table } from "@profpipe/core";
import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Answer, Figures } from "../protocol.js";
import type { Searched } from "../search.js";
import { Menu, type MenuPlace } from "./actions.js";
import { adjust, go } from "./address.js";
import { Answered } from "./answered.js";
import { textOf } from "./figures.js";
import { FunctionDetails } from "./function-details.js";
import { Grid } from "./grid.js";
import { type Asked, useAnswer } from "./hooks.js";
import { MatchSummary, useMatches } from "./matches.js";
import { type Pick, pickOf } from "./pick.js";
import { TABS, useScene } from "./scene.js";
import { nextMatch, useMatcher, useSearchSteps } from "./search-box.js";

export type Row = Pick & { readonly path?: string };

export function useTable<T extends Table = Table<Row>>(): Asked<Answer<T>> {
  const { engine, question } = useScene();
  return useAnswer(() => engine.table(question) as Promise<Answer<T>>, question);
}

/** A row as a search sees it: its place, and the text of its other cells. */
export function searched(row: Row, columns: readonly Field[]): Searched {
  const texts = columns.filter(({ key, unit }) => !unit && key !== "name");
  return { ...row, cells: texts.map((field) => textOf(row, field)) };
}

interface Props {
  readonly asked: Asked<Answer<Table<Row>>>;
  readonly tools?: ComponentChildren;
  /** How the address names a row. */
  readonly identify?: (row: Row) => Pick;
  readonly hasMenu?: boolean;
  /** Above the table. */
  readonly chart?: ComponentChildren;
}

/** The main view's table, searched and sorted as the address says. */
export function RowsView({
  asked,
  tools,
  identify = (row) => row,
  hasMenu,
  chart,
}: Props): JSX.Element {
  const { view, tab } = useScene();
  const matches = useMatcher();
  const [menu, setMenu] = useState<MenuPlace>();
  const table = asked.value?.report;
  const { rows, picks } = useMemo(() => {
    const by = view.sort?.replace(/^-/, "");
    const field = table?.columns.find(({ key }) => key === by);
    const order = view.sort?.startsWith("-")
      ? field?.unit || field?.words
        ? "ascending"
        : "descending"
      : undefined;
    const all =
      (table && field ? sortReport(table, { by: field.key, order, absolute: true }) : table)
        ?.rows ?? [];
    const rows = matches ? all.filter((row) => matches(searched(row, table?.columns ?? []))) : all;
    return { rows, picks: rows.map((row) => pickOf(identify(row))) };
  }, [table, view.sort, matches]);
  const chosen = picks.indexOf(view.pick ?? "");
  const choose = (row: Row): void => adjust({ pick: pickOf(identify(row)), at: undefined });
  useSearchSteps((by) => {
    const row = matches && nextMatch(rows, chosen, by);
    if (row) choose(row);
  });
  const onMenu = hasMenu
    ? (place: Row, x: number, y: number): void => setMenu({ place, x, y })
    : undefined;
  const count = (rows: number): string => formatValue(rows, "count");

  return (
    <Answered asked={asked} tools={tools}>
      {chart}
      {table && table.columns.length > 0 && (
        <Grid
          label={TABS[tab]}
          {...{ rows, chosen, onMenu, columns: table.columns, sort: view.sort }}
          onChoose={choose}
          onSort={(sort) => go({ sort, scroll: undefined })}
        />
      )}
      <p class="legend">
        Rows: {count(rows.length)}
        {matches && ` matching, of ${count(table?.rows.length ?? 0)}`}
        {table?.omitted ? `; ${count(table.omitted)} smaller ones are left out` : ""}.
      </p>
      {menu && <Menu {...menu} onClose={() => setMenu(undefined)} />}
    </Answered>
  );
}

/** Rows of labels do not overlap, so their matches are their sum. */
function sumOf(
  rows: readonly (Row & { self?: number; before?: number; after?: number })[],
): Figures {
  const sum = (key: "self" | "before" | "after"): number =>
    rows.reduce((all, row) => all + (row[key] ?? 0), 0);
  if (rows.at(0)?.after === undefined) return { name: "", total: sum("self") };
  return { name: "", before: sum("before"), after: sum("after") } as Figures;
}

export function TableView(): JSX.Element {
  const { view, by, survey } = useScene();
  const asked = useTable<Table<Row> & { total?: number; after?: number }>();
  const { total = 0, after = total, rows = [], columns = [] } = asked.value?.report ?? {};
  const matches = useMatcher();
  const hasFrames = groupingOf(by.split(",")).frames !== undefined;
  // The table of a page whose calls were merged has rows that its stacks lack.
  const ofStacks = useMatches("", hasFrames && !survey.cut);
  const ofRows = useMemo(() => {
    const found = hasFrames ? [] : rows.filter((row) => matches?.(searched(row, columns)));
    return { all: sumOf(found), zoomed: undefined, paths: found.map(pickOf), hasMore: false };
  }, [rows, matches]);
  const tools = !survey.cut && (
    <MatchSummary asked={hasFrames ? ofStacks : { ...asked, value: ofRows }} whole={after} />
  );
  return (
    <>
      <RowsView asked={asked} tools={tools} hasMenu />
      {view.pick !== undefined && <FunctionDetails />}
    </>
  );
}
