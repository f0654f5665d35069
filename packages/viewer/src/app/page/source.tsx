import { formatValue, type Place, printable, type Sections, type Table } from "@profpipe/core";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Notes } from "./answered.js";
import { SETTLING_MS, useAnswer } from "./hooks.js";
import { Pending } from "./links.js";
import { useScene, withQuery } from "./scene.js";

/** A row of the listing that `profpipe source` prints. The costliest has `>` before its number. */
interface Line {
  readonly self?: number;
  readonly total?: number;
  /** `inferred` where the total has a call whose line the capture does not give. */
  readonly basis?: string;
  readonly number: string;
  readonly displayName: string;
}

export function Source({ place }: { place: Place }): JSX.Element {
  const { engine, helper, common } = useScene();
  const ask = async (): Promise<Sections | undefined> =>
    helper.source(
      withQuery(common, { report: "source", pattern: await engine.pattern(common, place, false) }),
    );
  return (
    <Pending asked={useAnswer(ask, [common, place], SETTLING_MS)}>
      {({ notes, sections }) =>
        (sections as Table<Line>[]).map((block) => (
          <>
            <Notes notes={[...(notes ?? []), ...(block.notes ?? [])]} />
            <Listing lines={block.rows} />
          </>
        ))
      }
    </Pending>
  );
}

function Listing({ lines }: { lines: readonly Line[] }): JSX.Element {
  const { unit } = useScene();
  const costliest = useRef<HTMLTableRowElement>(null);
  useLayoutEffect(() => {
    const pane = costliest.current?.closest("aside");
    const below =
      (costliest.current?.getBoundingClientRect().bottom ?? 0) -
      (pane?.getBoundingClientRect().bottom ?? 0);
    if (pane && below > 0) pane.scrollTop += below + pane.clientHeight / 2;
  }, [lines]);
  // The definition also has the total of calls whose line is unknown, which says nothing of that line.
  const costs = lines.map(({ self = 0, total = 0, number }, i) =>
    Math.abs(i > 0 || number.startsWith(">") ? total : self),
  );
  const most = costs.reduce((max, cost) => Math.max(max, cost), 0);
  // A method deep in a class would begin beyond the pane's edge.
  const indent = lines.reduce(
    (least, { displayName }) =>
      Math.min(least, displayName.trim() ? displayName.search(/\S/) : least),
    Infinity,
  );
  const figure = (value: number | undefined, basis?: string): JSX.Element => (
    <td class="number" title={value === undefined ? value : `${value} ${unit}`}>
      {basis && `${basis} `}
      {value === undefined ? "" : formatValue(value, unit)}
    </td>
  );
  return (
    <div class="source" tabIndex={0} role="group" aria-label="Source">
      <table>
        <thead>
          <tr>
            <th class="number">self</th>
            <th class="number">total</th>
            <th class="number">line</th>
            <th>source</th>
          </tr>
        </thead>
        <tbody>
          {lines.map(({ self, total, basis, number, displayName }, i) => (
            <tr
              ref={number.startsWith(">") ? costliest : undefined}
              class={number.startsWith(">") ? "costliest" : undefined}
              style={{ "--heat": `${100 * Math.sqrt(costs[i] / (most || 1))}%` }}
            >
              {figure(self)}
              {figure(total, basis)}
              <td class="number line">{number.replace(/^> */, "▸ ").trim()}</td>
              <td>
                <code>{printable(displayName.slice(indent))}</code>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
