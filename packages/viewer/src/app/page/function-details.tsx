// Beside the main view: the chosen frame's figures, and its function's callers, callees and source.
import { NONE, type Place, type Table } from "@profpipe/core";
import type { CallersTable } from "@profpipe/reducer-callers";
import type { JSX } from "preact";
import type { Answer } from "../protocol.js";
import { type Action, actionsOf, conditionsOf, narrowed } from "./actions.js";
import type { View } from "./address.js";
import { FigureList } from "./chart.js";
import { amountOf, locationOf, nameOf, share, signed } from "./figures.js";
import { SETTLING_MS, useAnswer } from "./hooks.js";
import { Entries, type Entry, Link, Pending } from "./links.js";
import { parsePick, pickOf } from "./pick.js";
import { useScene, withQuery } from "./scene.js";
import { Source } from "./source.js";

const LEADERS = 12;

interface Frame {
  readonly place: Place;
  readonly lines: string[][];
  readonly actions: readonly Action[];
}

interface Props {
  readonly frame?: Frame;
  /** The conditions for the part of the capture that the main view shows. */
  readonly where?: readonly string[];
}

export function FunctionDetails({ frame, where = [] }: Props): JSX.Element {
  const scene = useScene();
  const { view, isDiff, survey, by } = scene;
  const pick = parsePick(view.pick);
  const place = frame?.place ?? pick;
  const isLabel = pick?.labels !== undefined && !pick.file;
  const isFunction =
    pick && !isLabel && pick.id === undefined && !(pick.name === NONE && !pick.file);
  const hasSource = Boolean(pick?.file) && !survey.isHeap && by !== "file" && !isDiff;
  const showsSource = hasSource && view.pane === "source";
  const actions = [
    ...(frame?.actions ?? []),
    ...(pick && (isFunction || isLabel) ? actionsOf(scene, pick) : []),
  ];
  return (
    <aside aria-label="Details" tabIndex={0}>
      {place && (
        <>
          <h2>{nameOf(place)}</h2>
          <p class="muted path">{locationOf(place)}</p>
          {frame && <FigureList lines={frame.lines} />}
          <p class="actions">
            {actions.map(([label, run]) => (
              <button onClick={() => void run()}>{label}</button>
            ))}
          </p>
          {isDiff && pick && view.refused === view.pick && (
            <p class="notes" role="alert">
              No filter can pick it in both runs, since a namesake has its place in one of them.
              Open Before or After, and filter there.
            </p>
          )}
        </>
      )}
      {isFunction && (
        <>
          {hasSource && (
            <nav class="tabs" aria-label="About the function">
              <Link to={{ pane: undefined }} aria-current={showsSource ? undefined : "page"}>
                Callers and callees
              </Link>
              <Link to={{ pane: "source" }} aria-current={showsSource ? "page" : undefined}>
                Source
              </Link>
            </nav>
          )}
          {showsSource ? <Source place={pick} /> : <Callers place={pick} />}
        </>
      )}
      {!isFunction && <Leaders conditions={isLabel ? conditionsOf(pick) : where} />}
    </aside>
  );
}

function entryOf(place: Place, figure: string, part?: number, remark?: string): Entry {
  return {
    figure,
    part,
    remark,
    name: nameOf(place),
    location: locationOf(place),
    to: { pick: pickOf(place), at: undefined },
  };
}

function Callers({ place }: { place: Place }): JSX.Element {
  const { helper, common, view, subject, survey } = useScene();
  const asked = useAnswer(() => helper.calls(common, place), [common, place], SETTLING_MS);
  const toSide = (input: number | undefined, pick: Place): View => ({
    ...{
      input: String(input),
      base: undefined,
      pick: pickOf(pick),
      at: undefined,
      sort: undefined,
    },
    // Runs are compared by their busy time.
    busy: view.busy === true || (view.runs && survey.hasIdle),
  });
  return (
    <Pending asked={asked}>
      {({ sides: [first, second], isBound, earlier = place }) =>
        isBound && survey.cut?.hasBounds === false ? (
          <p class="hint">This page is too small for its callers.</p>
        ) : second ? (
          <>
            <Calls
              table={first}
              {...{ isBound }}
              side="Before"
              to={toSide(subject.base, earlier)}
            />
            <Calls table={second} {...{ isBound }} side="After" to={toSide(subject.input, place)} />
          </>
        ) : (
          <Calls table={first} {...{ isBound }} />
        )
      }
    </Pending>
  );
}

interface CallsProps {
  readonly table: CallersTable;
  readonly isBound: boolean;
  /** In a diff: which run it is, and the view of that alone. */
  readonly side?: string;
  readonly to?: View;
}

function Calls({
  table: { matched, rows, functions },
  isBound,
  side,
  to,
}: CallsProps): JSX.Element {
  const { unit, survey } = useScene();
  const amount = (value: number): string => amountOf(value, unit, isBound);
  const titles = survey.isHeap
    ? { caller: "Owned by", callee: "Owns" }
    : { caller: "Called by", callee: "Calls" };
  const none = isBound
    ? "Its calls are too small for this page."
    : "It has no weight with these filters.";
  return (
    <>
      {to && (
        <h3 class="side">
          <Link to={to}>{side}</Link>
        </h3>
      )}
      {functions.length === 0 ? (
        <p class="hint">{none}</p>
      ) : (
        <p class="summary">
          <span>
            Everywhere: total <b>{amount(matched.total)}</b>
          </span>{" "}
          <span>
            self <b>{amount(matched.self)}</b>
          </span>
        </p>
      )}
      {Object.entries(titles).map(([role, title]) => (
        <Entries
          title={side ? `${title}, ${side.toLowerCase()}` : title}
          entries={rows
            .filter((row) => row.role === role)
            .map((row) =>
              isBound
                ? entryOf(row, amount(row.total))
                : entryOf(row, amount(row.total), row.share, share(row.total, matched.total)),
            )}
        />
      ))}
    </>
  );
}

type Leader = Place & {
  self?: number;
  delta?: number;
  ratio?: number | null;
  significant?: boolean;
  status?: string;
};

/** The functions to look at first. */
function Leaders({ conditions }: { conditions: readonly string[] }): JSX.Element {
  const { helper, common, view, unit, isDiff } = useScene();
  const question = withQuery(common, {
    report: isDiff ? "diff" : "top",
    by: ["function"],
    // The table of a page whose calls were merged has a row that is not shown.
    limit: LEADERS + 1,
    where: narrowed(view, conditions),
  });
  const asked = useAnswer(
    () => helper.table(question, "details") as Promise<Answer<Table<Leader> & { total?: number }>>,
    question,
    SETTLING_MS,
  );
  return (
    // The main view has the same error, if there is one.
    <Pending asked={{ ...asked, error: undefined }}>
      {({ report: { rows, total = 0 }, isBound }) => (
        <Entries
          title={isDiff ? "Largest changes in self" : "Most self weight"}
          entries={rows.slice(0, LEADERS).flatMap((row) => {
            const { self = 0, delta, ratio, significant, status } = row;
            const amount = amountOf(self, unit, isBound);
            if (delta === undefined && self === 0) return [];
            if (isBound) return entryOf(row, amount);
            if (delta === undefined) return entryOf(row, amount, self / total, share(self, total));
            const remark =
              significant === false
                ? "noise"
                : typeof ratio === "number"
                  ? signed(ratio, "ratio")
                  : (status ?? "from 0");
            return delta === 0 ? [] : entryOf(row, signed(delta, unit), 0, remark);
          })}
        />
      )}
    </Pending>
  );
}
