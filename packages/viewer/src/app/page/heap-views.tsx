// The views of a heap's objects: holders, classes, leaks and the dominator tree.
import { type Field, formatValue, type Table } from "@profpipe/core";
import { isObjectId } from "@profpipe/core/internal";
import type { LeakRow, LeaksTable, RetainedRow } from "@profpipe/reducer-heap";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Answer } from "../protocol.js";
import { adjust, settle } from "./address.js";
import { Answered } from "./answered.js";
import { Grid } from "./grid.js";
import { ObjectDetails } from "./object-details.js";
import { useAnswer } from "./hooks.js";
import { Link } from "./links.js";
import { parsePick, type Pick, pickOf } from "./pick.js";
import { useScene, withQuery } from "./scene.js";
import { nextMatch, useMatcher, useSearchSteps } from "./search-box.js";
import { type Row, RowsView, searched, useTable } from "./table-view.js";

/** No list has every object, so a search for an id offers the object itself. */
function LookUp(): JSX.Element | null {
  const { search, survey } = useScene();
  const id = search?.text.trim() ?? "";
  if (!isObjectId(id) || survey.objects?.explained.has(id) === false) return null;
  return <Link to={{ pick: pickOf({ name: "", id }), at: undefined }}>Open the object {id}</Link>;
}

export function RetainedView(): JSX.Element {
  return (
    <>
      <RowsView asked={useTable()} tools={<LookUp />} />
      <ObjectDetails />
    </>
  );
}

/** One holder may have a row for each of its callbacks. */
const identifyLeak = (row: Row): Pick => ({
  name: (row as LeakRow).gained || row.name,
  leak: row.path,
  id: row.id,
});

export function LeaksView(): JSX.Element {
  const { view } = useScene();
  const asked = useTable<LeaksTable>();
  const worst = asked.value?.report.rows.at(0);
  useLayoutEffect(
    () => void (worst && !view.pick && settle({ pick: pickOf(identifyLeak(worst)) })),
    [worst],
  );
  const leak = asked.value?.report.rows.find((row) => pickOf(identifyLeak(row)) === view.pick);
  return (
    <>
      <RowsView asked={asked} identify={identifyLeak} tools={<LookUp />} />
      {asked.value && <ObjectDetails leak={leak} dump={asked.value.report.dumps.at(-1)} />}
    </>
  );
}

/** A row of the tree: an object or, with `more`, those of its siblings that are not listed. */
type Branch = Partial<RetainedRow> & {
  readonly name: string;
  readonly depth: number;
  readonly above: string;
  readonly more?: boolean;
  /** True for the only row at the top, and for those above the object that is revealed. */
  readonly beginsOpen?: boolean;
};

const FIRST_CHILDREN = 100;
const ORDER = ["retained", "self", "name", "id", "text", "path"];

export function DominatorView(): JSX.Element {
  const { engine, question, view } = useScene();
  const { open = [], under = "roots", reveal } = view;
  const [limits, setLimits] = useState<Readonly<Record<string, number | undefined>>>({});
  const levels = useRef(new Map<string, Promise<Answer<Table<RetainedRow>>>>());
  function levelOf(id: string): Promise<Answer<Table<RetainedRow>>> {
    const asked = withQuery(question, { under: id, limit: limits[id] ?? FIRST_CHILDREN });
    const key = JSON.stringify(asked);
    if (!levels.current.has(key))
      levels.current.set(key, engine.table(asked) as Promise<Answer<Table<RetainedRow>>>);
    return levels.current.get(key) as Promise<Answer<Table<RetainedRow>>>;
  }

  const showsChildren = ({ id = "", beginsOpen = false }: Branch): boolean =>
    open.includes(id) !== beginsOpen;

  /** The object to reveal and its dominators, by the id of the row that each is under. */
  async function chainOf(id: string | undefined): Promise<Map<string, RetainedRow>> {
    if (id === undefined) return new Map();
    const { report } = (await engine.table(
      withQuery(question, { under: undefined, above: id }),
    )) as Answer<Table<RetainedRow>>;
    const chain = new Map(report.rows.map((row) => [row.dominator ?? "roots", row]));
    // A long chain has lost its top, so the tree begins further down.
    const top = [...chain.keys()].find((above) => report.rows.every((row) => row.id !== above));
    if (view.under === undefined && top !== undefined && top !== "roots") settle({ under: top });
    return chain;
  }

  async function unfold(): Promise<Answer<Table<Branch>>> {
    const chain = await chainOf(reveal);
    const rows: Branch[] = [];
    const pending: Branch[] = [{ name: "", id: under, depth: -1, above: "" }];
    for (let row = pending.pop(); row; row = pending.pop()) {
      const { id, depth } = row;
      if (depth >= 0) rows.push(row);
      if (id === undefined || (depth >= 0 && !showsChildren(row))) continue;
      const { rows: largest, omitted: others = 0 } = (await levelOf(id)).report;
      const next = chain.get(id);
      const children =
        next && largest.every((each) => each.id !== next.id) ? [...largest, next] : largest;
      const omitted = others + largest.length - children.length;
      const place = { depth: depth + 1, above: id };
      if (omitted > 0)
        pending.push({ ...place, name: `${formatValue(omitted, "count")} more`, more: true });
      if (children.length === 0) pending.push({ ...place, name: "None that is listed" });
      const isSole = depth < 0 && children.length === 1 && (children[0].retainedCount ?? 1) > 1;
      for (const child of children.toReversed())
        pending.push({ ...child, ...place, beginsOpen: isSole || chain.has(child.id) });
    }
    const { report, notes } = await levelOf(under);
    const columns = ORDER.flatMap((key): Field[] =>
      report.columns.filter((field) => field.key === key),
    );
    return { report: { ...report, totals: undefined, columns, rows }, notes };
  }
  const asked = useAnswer(unfold, [question, open, limits, reveal]);
  const { rows = [], columns = [] } = asked.value?.report ?? {};

  const keyOf = ({ id, above }: Branch): string => id ?? `after ${above}`;
  const wanted = view.at ?? parsePick(view.pick)?.id;
  const chosen = rows.findIndex((row) => keyOf(row) === wanted);
  const isOpen = (row: Branch): boolean | undefined =>
    row.more ? false : (row.retainedCount ?? 1) > 1 ? showsChildren(row) : undefined;
  const choose = (row: Branch): void =>
    adjust(
      row.id === undefined
        ? { at: keyOf(row), pick: undefined }
        : { at: undefined, pick: pickOf(row) },
    );
  function toggle(row: Branch): void {
    const { id, above, more } = row;
    if (more) setLimits({ ...limits, [above]: 10 * (limits[above] ?? FIRST_CHILDREN) });
    else if (id !== undefined && isOpen(row) !== undefined)
      adjust({ open: open.includes(id) ? open.filter((each) => each !== id) : [...open, id] });
  }
  function onKey(key: string): boolean {
    const row = rows[chosen] as Branch | undefined;
    if (!row || (key !== "ArrowLeft" && key !== "ArrowRight")) return false;
    if (isOpen(row) === (key === "ArrowLeft")) toggle(row);
    else if (key === "ArrowLeft") choose(rows.find(({ id }) => id === row.above) ?? row);
    else if (isOpen(row)) choose(rows[chosen + 1] ?? row);
    return true;
  }

  const matches = useMatcher();
  const found = useMemo(
    () => rows.filter((row) => matches?.(searched(row, columns))),
    [rows, matches],
  );
  useSearchSteps((by) => {
    const row = nextMatch(found, found.indexOf(rows[chosen]), by);
    if (row) choose(row);
  });
  const tools = (
    <>
      {matches && (
        <p class="matches" role="status">
          {found.length} of the open rows match. Enter goes to the next.
        </p>
      )}
      <LookUp />
      {under !== "roots" && (
        <p>
          Under {under}.{" "}
          <Link to={{ under: undefined, reveal: undefined, scroll: undefined }}>Whole tree</Link>
        </p>
      )}
    </>
  );
  return (
    <>
      <Answered asked={asked} tools={tools}>
        <Grid
          label="Dominator tree"
          {...{ columns, rows, chosen, onKey }}
          startsAtChosen
          branchOf={(row) => ({ depth: row.depth, isOpen: isOpen(row) })}
          onChoose={choose}
          onOpen={toggle}
        />
        <p class="legend">Below an object are those that would be freed with it.</p>
      </Answered>
      <ObjectDetails />
    </>
  );
}
