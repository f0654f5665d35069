// Beside a view of a heap: why the chosen object or class is alive, and what a leak gained.
import { formatLocation, formatValue, printable, type Report, type Table } from "@profpipe/core";
import type { AllocatedAt, LeakRow, WhyTable } from "@profpipe/reducer-heap";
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
/** The names of three tables of `why`. */
const [HOLDERS, REFERENCES, SITES] = ["Also held by", "Refers to", "Allocated at"];
const bytes = (size: number): string => formatValue(size, "bytes");
type Named = { readonly name: string; readonly id: string; readonly count?: number };

/** Gives the view of an object, unless this is an offline page that lacks it. */
function useObjectLinks(): (object: Named) => View | undefined {
  const { objects } = useScene().survey;
  return ({ name, id, count }) =>
    objects?.explained.has(id) === false
      ? undefined
      : { pick: pickOf({ name, id, count }), at: undefined };
}

interface Props {
  readonly leak?: LeakRow;
  /** The dump that the objects of a leak are in: the last that its report compared. */
  readonly dump?: string;
}

export function ObjectDetails({ leak, dump }: Props): JSX.Element {
  const { view, isOffline } = useScene();
  const pick = parsePick(view.pick);
  const kind = pick?.labels?.class;
  return (
    <aside aria-label="Details" tabIndex={0}>
      {leak && <Leak leak={leak} />}
      {pick?.id !== undefined && (
        <OneObject
          id={pick.id}
          count={leak?.holders ?? pick.count}
          isHolder={leak !== undefined}
          dump={isOffline ? undefined : dump}
        />
      )}
      {typeof kind === "string" && <Instances name={kind} />}
      {!leak && pick?.id === undefined && !kind && (
        <p class="hint">Choose a row to see its path from a root, and what else holds it.</p>
      )}
    </aside>
  );
}

function Leak({ leak }: { leak: LeakRow }): JSX.Element {
  const { path, sizes, gained, parts, callbacks, alsoHeldBy, examples } = leak;
  const toObject = useObjectLinks();
  const plain = (name: string): Entry => ({ figure: "", name });
  const lines = [
    ["Growth", signed(leak.bytes, "bytes"), printable(gained)],
    ...sizes.map((size, i) => [`Dump ${i + 1}`, bytes(size), ""]),
  ];
  return (
    <>
      <h2>{printable(path)}</h2>
      <FigureList lines={lines} />
      <Sites title="Where it was allocated" rows={leak.allocatedAt ?? []} />
      <Entries
        title="One of the leaked objects"
        entries={examples.map(({ name, id, count }) => ({
          figure: signed(count, "count"),
          name,
          to: toObject({ name, id }),
        }))}
      />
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

/** Lines with their bytes, or the stack of one object. */
function Sites({
  title,
  rows,
  omitted,
}: {
  title: string;
  rows: readonly Partial<AllocatedAt>[];
  omitted?: number;
}): JSX.Element {
  const [{ bytes: most = 1, inferred, estimated } = {}] = rows;
  const entries = rows.map(({ bytes: size, name = "", ...place }) => ({
    figure: size === undefined ? "" : bytes(size),
    part: size && size / most,
    name: name || "(anonymous)",
    location: formatLocation({ name, ...place }),
  }));
  const basis = inferred ? ", inferred from type and size" : estimated ? ", by a sample" : "";
  return <Entries title={title + basis} {...{ entries, omitted }} />;
}

function SitesIn({ related }: { related: readonly Report[] | undefined }): JSX.Element {
  const { rows = [], omitted } = (related?.find(({ name }) => name === SITES) ?? {}) as Partial<
    Table<AllocatedAt>
  >;
  return <Sites title={SITES} {...{ rows, omitted }} />;
}

/** A row of the tables that `why` has for one object. */
interface Step {
  readonly id: string;
  readonly name: string;
  readonly reference: string;
  readonly retained?: number;
  /** Of a holder: its path, and how many are like it. */
  readonly path?: string;
  readonly count?: number;
}

interface ObjectProps {
  readonly id: string;
  /** How many like objects it stands for. */
  readonly count: number | undefined;
  readonly isHolder: boolean;
  readonly dump: string | undefined;
}

function OneObject({ id, count = 1, isHolder, dump }: ObjectProps): JSX.Element {
  const { helper, common, subject, survey } = useScene();
  const toObject = useObjectLinks();
  const sources = dump === undefined ? common.sources : [[dump]];
  const question = withQuery(
    { ...common, sources },
    { report: "why", id, references: true, where: undefined },
  );
  const asked = useAnswer(
    () => helper.table(question, "details") as Promise<Answer<WhyTable>>,
    question,
    SETTLING_MS,
  );
  const place = subject.items.findLastIndex(({ files }) => String(files) === dump);
  const inTree = (object: Named, change: View): View => ({
    ...(place >= 0 && { input: String(place) }),
    ...{ view: "dominators", pick: pickOf({ name: object.name, id: object.id }), at: undefined },
    ...{ where: undefined, search: undefined, open: undefined, scroll: undefined },
    ...change,
  });
  function entryOf(step: Step, whole: number): Entry {
    const { id, name, reference, retained, path, count = 1 } = step;
    if (path !== undefined) {
      const figure = `${formatValue(count, "count")} ×`;
      return { figure, name, path: `${path} → ${reference}`, to: toObject(step) };
    }
    return {
      figure: bytes(retained ?? 0),
      part: (retained ?? 0) / whole,
      name: reference || name,
      path: `${reference && reference !== name ? `${name}, ` : ""}id ${id}`,
      to: toObject(step),
    };
  }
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
          {count > 1 && (
            <p class="notes">
              This is one of {formatValue(count, "count")} like objects. The figures below are its
              own.
            </p>
          )}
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
          {related.length > 0 && survey.objects?.listed.has(object.id) !== false && (
            <p class="actions">
              <Link to={inTree(object, { under: undefined, reveal: object.id })}>
                Show in Dominators
              </Link>
              <Link to={inTree(object, { under: object.id, reveal: undefined })}>
                What it retains
              </Link>
            </p>
          )}
          <SitesIn related={related} />
          {(related.filter(({ name }) => name !== SITES) as Table<Step>[]).map(
            ({ name = "", rows, omitted, notes = [] }, i) => (
              <>
                <Entries
                  title={i === 0 ? "Path from a root" : name}
                  omitted={omitted}
                  isWhole={name !== REFERENCES}
                  entries={rows.map((step) => entryOf(step, rows[0].retained ?? 1))}
                />
                {notes.map((note) => (
                  <p class="muted">{note}</p>
                ))}
                {i === 0 && related.every((table) => table.name !== HOLDERS) && (
                  <p class="muted">Nothing else holds it from outside.</p>
                )}
              </>
            ),
          )}
          {survey.objects && (
            <p class="hint">
              Only the objects that this page holds are links. To follow any other, or to find it in
              Dominators, open the dump with <code>profpipe view</code>.
            </p>
          )}
        </>
      )}
    </Pending>
  );
}

function Instances({ name }: { name: string }): JSX.Element {
  const { helper, common, isOffline } = useScene();
  const toObject = useObjectLinks();
  const question = withQuery(common, { report: "why", class: name, limit: MOST_PATHS });
  const asked = useAnswer(
    () => helper.table(question, "details") as Promise<Answer<WhyTable>>,
    question,
    SETTLING_MS,
  );
  return (
    <>
      <h2>{printable(name)}</h2>
      {!isOffline && (
        <p class="actions">
          <Link
            to={{
              view: "objects",
              instances: name,
              pick: undefined,
              search: undefined,
              sort: undefined,
              scroll: undefined,
            }}
          >
            List its instances
          </Link>
        </p>
      )}
      <Pending asked={asked}>
        {({ report: { rows, omitted, notes, related } }) => (
          <>
            <Notes notes={notes} />
            <SitesIn related={related} />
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
