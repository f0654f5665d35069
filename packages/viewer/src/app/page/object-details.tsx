// Beside a view of a heap: why the chosen object or class is alive, and what a leak gained.
import { formatValue, printable, type Table } from "@profpipe/core";
import type { LeakRow, WhyTable } from "@profpipe/reducer-heap";
import type { JSX } from "preact";
import type { Answer } from "../protocol.js";
import type { View } from "./address.js";
import { Notes } from "./answered.js";
import { FigureList } from "./chart.js";
import { share, signed } from "./figures.js";
import { SETTLING_MS, useAnswer } from "./hooks.js";
import { Entries, type Entry, Link, Pending } from "./links.js";
import { parsePick, pickOf } from "./pick.js";
import { useScene, withQuery } from "./scene.js";

const MOST_PATHS = 100;
const bytes = (size: number): string => formatValue(size, "bytes");
const toObject = ({ name, id }: { name: string; id: string }): View => ({
  pick: pickOf({ name, id }),
  at: undefined,
});

interface Props {
  readonly leak?: LeakRow;
  /** The dump that the objects of a leak are in: the last that its report compared. */
  readonly dump?: string;
}

export function ObjectDetails({ leak, dump }: Props): JSX.Element {
  const pick = parsePick(useScene().view.pick);
  const kind = pick?.labels?.class;
  return (
    <aside aria-label="Details" tabIndex={0}>
      {leak && <Leak leak={leak} />}
      {pick?.id !== undefined && (
        <OneObject id={pick.id} isHolder={leak !== undefined} dump={dump} />
      )}
      {typeof kind === "string" && <Instances name={kind} />}
      {!leak && pick?.id === undefined && !kind && (
        <p class="hint">Choose a row to see its path from a root, and what else holds it.</p>
      )}
    </aside>
  );
}

function Leak({ leak }: { leak: LeakRow }): JSX.Element {
  const { path, sizes, gained, parts, callbacks, alsoHeldBy } = leak;
  const plain = (name: string): Entry => ({ figure: "", name });
  const lines = [
    ["Growth", signed(leak.bytes, "bytes"), printable(gained)],
    ...sizes.map((size, i) => [`Dump ${i + 1}`, bytes(size), ""]),
  ];
  return (
    <>
      <h2>{printable(path)}</h2>
      <FigureList lines={lines} />
      <Entries
        title="Where the new memory is"
        entries={parts.map((part) => ({
          figure: signed(part.bytes, "bytes"),
          part: part.bytes / leak.bytes,
          remark: share(part.bytes, leak.bytes),
          name:
            part.path.startsWith(path) && part.path !== path
              ? `…${part.path.slice(path.length)}`
              : part.path,
        }))}
      />
      <Entries title="Functions that the new entries refer to" entries={callbacks.map(plain)} />
      <Entries title="What else keeps the new objects alive" entries={alsoHeldBy.map(plain)} />
    </>
  );
}

/** A row of the tables that `why` has for one object. */
interface Step {
  readonly id: string;
  readonly name: string;
  readonly reference: string;
  readonly retained?: number;
  readonly path?: string;
}

function OneObject(props: { id: string; isHolder: boolean; dump?: string }): JSX.Element {
  const { id, isHolder } = props;
  const { helper, common, subject } = useScene();
  const sources = props.dump === undefined ? common.sources : [[props.dump]];
  const question = withQuery({ ...common, sources }, { report: "why", id, where: undefined });
  const asked = useAnswer(
    () => helper.table(question, "details") as Promise<Answer<WhyTable>>,
    question,
    SETTLING_MS,
  );
  const place = subject.items.findLastIndex(({ files }) => String(files) === props.dump);
  const dump = place < 0 ? {} : { input: String(place) };
  return (
    <Pending asked={asked}>
      {({
        report: {
          rows: [object],
          related = [],
        },
      }) => (
        <>
          {isHolder ? (
            <h3>The holder, in the last dump: {printable(object.name)}</h3>
          ) : (
            <h2>{printable(object.name)}</h2>
          )}
          {!isHolder && <p class="muted path">{printable(object.path)}</p>}
          {object.text !== undefined && (
            <p class="path">
              <code>{printable(object.text)}</code>
            </p>
          )}
          <FigureList
            lines={[
              ["Retained", bytes(object.retained), ""],
              ["Self", bytes(object.self), ""],
              ["Id", object.id, ""],
            ]}
          />
          <p class="actions">
            <Link
              to={{
                ...dump,
                ...toObject(object),
                view: "dominators",
                under: id,
                scroll: undefined,
              }}
            >
              What it retains
            </Link>
          </p>
          {(related as Table<Step>[]).map(({ name = "", rows, omitted, notes = [] }, i) => (
            <>
              <Entries
                title={i === 0 ? "Path from a root" : name}
                omitted={omitted}
                isWhole
                entries={rows.map((step) => ({
                  figure: step.retained === undefined ? "" : bytes(step.retained),
                  part: (step.retained ?? 0) / (rows[0].retained ?? 1),
                  name: step.path === undefined ? step.reference || step.name : step.name,
                  path:
                    step.path === undefined
                      ? `${step.reference && step.reference !== step.name ? `${step.name}, ` : ""}id ${step.id}`
                      : `${step.path} → ${step.reference}`,
                  to: toObject(step),
                }))}
              />
              {notes.map((note) => (
                <p class="muted">{note}</p>
              ))}
            </>
          ))}
          {related.length === 1 && <p class="muted">Nothing else holds it from outside.</p>}
        </>
      )}
    </Pending>
  );
}

function Instances({ name }: { name: string }): JSX.Element {
  const { helper, common } = useScene();
  const question = withQuery(common, { report: "why", class: name, limit: MOST_PATHS });
  const asked = useAnswer(
    () => helper.table(question, "details") as Promise<Answer<WhyTable>>,
    question,
    SETTLING_MS,
  );
  return (
    <>
      <h2>{printable(name)}</h2>
      <Pending asked={asked}>
        {({ report: { rows, omitted, notes } }) => (
          <>
            <Notes notes={notes} />
            <Entries
              title="Its instances, by path from a root"
              omitted={omitted}
              entries={rows.map((row) => ({
                figure: bytes(row.retained),
                part: row.retained / rows[0].retained,
                name: row.path,
                path: `${formatValue(row.count, "count")} × ${row.name}`,
                to: toObject(row),
              }))}
            />
          </>
        )}
      </Pending>
    </>
  );
}
