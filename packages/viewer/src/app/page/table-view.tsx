import { formatValue, type Place, sortReport, type Table } from "@profpipe/core";
import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Answer } from "../protocol.js";
import { Menu, type MenuPlace } from "./actions.js";
import { adjust, go } from "./address.js";
import { Answered } from "./answered.js";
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

/** The path of a heap's row is searched as a file is. */
export function placeOfRow(row: Row): Place {
  return row.path === undefined ? row : { name: row.name, file: row.path };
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
    const rows = matches ? all.filter((row) => matches(placeOfRow(row))) : all;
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

export function TableView(): JSX.Element {
  const { view } = useScene();
  const asked = useTable();
  const { total = 0, after = total } = (asked.value?.report ?? {}) as {
    total?: number;
    after?: number;
  };
  return (
    <>
      <RowsView
        asked={asked}
        tools={<MatchSummary asked={useMatches("")} whole={after} />}
        hasMenu
      />
      {view.pick !== undefined && <FunctionDetails />}
    </>
  );
}
