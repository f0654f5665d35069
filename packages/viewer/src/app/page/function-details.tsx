// Beside the main view: the chosen frame's figures, and its function's callers, callees and source.
import { formatValue, NONE, type Place, type Table } from "@profpipe/core";
import type { CallersTable } from "@profpipe/reducer-callers";
import type { JSX } from "preact";
import type { Answer } from "../protocol.js";
import { type Action, actionsOf, conditionsOf, narrowed } from "./actions.js";
import { FigureList } from "./chart.js";
import { locationOf, nameOf, share, signed } from "./figures.js";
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

export function FunctionDetails({ frame }: { frame?: Frame }): JSX.Element {
  const scene = useScene();
  const { view, isDiff, subject, survey, by } = scene;
  const pick = parsePick(view.pick);
  const place = frame?.place ?? pick;
  const isLabel = pick?.labels !== undefined && !pick.file;
  const isFunction =
    pick && !isLabel && pick.id === undefined && !(pick.name === NONE && !pick.file);
  const hasSource = Boolean(pick?.file) && !survey.isHeap && by !== "file";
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
        </>
      )}
      {isFunction && isDiff && (
        <p class="hint">
          See its callers and source{" "}
          <Link to={{ input: String(subject.base), base: undefined }}>before</Link> or{" "}
          <Link to={{ input: String(subject.input), base: undefined }}>after</Link>.
        </p>
      )}
      {isFunction && !isDiff && (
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
      {(!isFunction || isDiff) && <Leaders conditions={isLabel ? conditionsOf(pick) : []} />}
    </aside>
  );
}

function entryOf(place: Place, figure: string, part: number, remark: string): Entry {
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
  const { engine, helper, common, unit, survey } = useScene();
  const asked = useAnswer(
    async () => {
      const pattern = await engine.pattern(place, false);
      // No other stack counts, and most are spared.
      return helper.table(
        withQuery(common, { report: "callers", pattern, match: pattern }),
        "details",
      ) as Promise<Answer<CallersTable>>;
    },
    [common, place],
    SETTLING_MS,
  );
  const titles = survey.isHeap
    ? { caller: "Owned by", callee: "Owns" }
    : { caller: "Called by", callee: "Calls" };
  return (
    <Pending asked={asked}>
      {({ report: { matched, rows, functions } }) =>
        functions.length === 0 ? (
          <p class="hint">It has no weight with these filters.</p>
        ) : (
          <>
            <p class="summary">
              <span>
                {survey.isReduced ? "At least" : "Everywhere"}: total{" "}
                <b>{formatValue(matched.total, unit)}</b>
              </span>{" "}
              <span>
                self <b>{formatValue(matched.self, unit)}</b>
              </span>
            </p>
            {Object.entries(titles).map(([role, title]) => (
              <Entries
                title={title}
                entries={rows
                  .filter((row) => row.role === role)
                  .map((row) =>
                    entryOf(
                      row,
                      formatValue(row.total, unit),
                      row.share,
                      share(row.total, matched.total),
                    ),
                  )}
              />
            ))}
          </>
        )
      }
    </Pending>
  );
}

type Leader = Place & {
  self?: number;
  delta?: number;
  ratio?: number | null;
  significant?: boolean;
};

/** The functions to look at first. */
function Leaders({ conditions }: { conditions: readonly string[] }): JSX.Element {
  const { helper, common, view, unit, isDiff } = useScene();
  const report = isDiff
    ? { report: "diff", runs: view.runs, normalize: view.normalize }
    : { report: "top" };
  const question = withQuery(common, {
    ...report,
    by: ["function"],
    limit: LEADERS,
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
      {({ report: { rows, total = 0 } }) => (
        <Entries
          title={isDiff ? "Largest changes in self" : "Most self weight"}
          entries={rows.slice(0, LEADERS).flatMap((row) => {
            const { self = 0, delta, ratio, significant } = row;
            if (delta === undefined)
              return self === 0
                ? []
                : entryOf(row, formatValue(self, unit), self / total, share(self, total));
            const remark =
              significant === false
                ? "noise"
                : typeof ratio === "number"
                  ? signed(ratio, "ratio")
                  : "new";
            return delta === 0 ? [] : entryOf(row, signed(delta, unit), 0, remark);
          })}
        />
      )}
    </Pending>
  );
}
