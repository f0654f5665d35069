// The dropped inputs, which the user can order, leave out, add to and mark.
import { printable } from "@profpipe/core";
import type { ComponentChildren, JSX, TargetedKeyboardEvent } from "preact";
import type { Group } from "../../content.js";
import { CONTROLS } from "../protocol.js";
import { go, type View } from "./address.js";
import { nameOfGroup, ordered } from "./dropped.js";

const ROLES = { "": "in order", before: "before", after: "after", without: "left out" } as const;
const MARKS = ["before", "after", "without"] as const;

/** Places among the inputs, and among their objects, mean nothing once those have changed. */
export const REARRANGED: View = {
  ...{ input: undefined, base: undefined, section: undefined, sort: undefined, scroll: undefined },
  ...{ pick: undefined, at: undefined, under: undefined, open: undefined, reveal: undefined },
};

interface Props {
  readonly groups: readonly Group[];
  readonly view: View;
  /** True if their order decides what is shown. */
  readonly needsOrder: boolean;
  readonly adder: ComponentChildren;
}

export function FileList({ groups, view, needsOrder, adder }: Props): JSX.Element {
  const names = ordered(groups, view).map(nameOfGroup);
  const roleOf = (name: string): string => MARKS.find((mark) => view[mark]?.includes(name)) ?? "";
  const isLast = (name: string): boolean =>
    names.every((other) => other === name || roleOf(other) === "without");
  const isGuess = needsOrder && !view.order?.length && !view.before?.length && !view.after?.length;

  function move(from: number, to: number): void {
    go({ ...REARRANGED, order: names.toSpliced(from, 1).toSpliced(to, 0, names[from]) });
  }
  function mark(name: string, role: string): void {
    const lists = MARKS.map((each) => [
      each,
      names.filter((other) => (other === name ? role : roleOf(other)) === each),
    ]);
    go({ ...REARRANGED, ...(Object.fromEntries(lists) as View) });
  }
  function onKeyDown({ key, currentTarget }: TargetedKeyboardEvent<HTMLDetailsElement>): void {
    if (key !== "Escape") return;
    currentTarget.open = false;
    currentTarget.querySelector("summary")?.focus();
  }
  return (
    <details class="files" onKeyDown={onKeyDown}>
      <summary>Files{isGuess && <span class="guess">: their order is a guess</span>}</summary>
      <div>
        <ol>
          {names.map((name, i) => (
            <li key={name}>
              <span class="path">{printable(name)}</span>
              <button
                aria-label={`Move ${printable(name)} up`}
                disabled={i === 0}
                onClick={() => move(i, i - 1)}
              >
                ↑
              </button>
              <button
                aria-label={`Move ${printable(name)} down`}
                disabled={i === names.length - 1}
                onClick={() => move(i, i + 1)}
              >
                ↓
              </button>
              <select
                aria-label={`Role of ${printable(name)}`}
                value={roleOf(name)}
                onChange={(event) => mark(name, event.currentTarget.value)}
              >
                {Object.entries(ROLES).map(([role, text]) => (
                  <option value={role} disabled={role === "without" && isLast(name)}>
                    {text}
                  </option>
                ))}
              </select>
            </li>
          ))}
        </ol>
        <p class="muted">Oldest first. Where only one side is marked, the rest are the other.</p>
        <p class="actions">
          {adder}
          <button
            aria-pressed={view.runs === true}
            onClick={() => go({ ...REARRANGED, runs: !view.runs })}
          >
            {CONTROLS.runs}
          </button>
        </p>
      </div>
    </details>
  );
}
