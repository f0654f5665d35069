// Short lists beside the main view, whose rows lead to other rows.
import { formatValue, printable } from "@profpipe/core";
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { go, linkTo, type View } from "./address.js";
import { Problem } from "./answered.js";
import { shortName } from "./figures.js";
import { Tail } from "./grid.js";
import type { Asked } from "./hooks.js";

export function Link({
  to,
  children,
  ...rest
}: {
  to: View;
  children: ComponentChildren;
  "aria-current"?: "page";
}): JSX.Element {
  function onClick(event: MouseEvent): void {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(to);
  }
  return (
    <a href={linkTo(to)} draggable={false} onClick={onClick} {...rest}>
      {children}
    </a>
  );
}

function MaybeLink({ to, text }: { to: View | undefined; text: string }): JSX.Element {
  return to ? <Link to={to}>{text}</Link> : <>{text}</>;
}

export interface Entry {
  readonly figure: string;
  /** From 0 to 1, for a bar. */
  readonly part?: number;
  readonly remark?: string;
  readonly name: string;
  /** A file, on the same line. */
  readonly location?: string;
  /** A path in a heap, below the name. */
  readonly path?: string;
  readonly to?: View;
}

const FIRST_ENTRIES = 12;

export function Entries({
  title,
  entries,
  omitted = 0,
  isWhole,
}: {
  title: string;
  entries: readonly Entry[];
  omitted?: number;
  isWhole?: boolean;
}): JSX.Element | null {
  const [count, setCount] = useState(isWhole ? Infinity : FIRST_ENTRIES);
  if (entries.length === 0) return null;
  return (
    <section class="entries" aria-label={title}>
      <h3>{title}</h3>
      <ul>
        {entries.slice(0, count).map(({ figure, part = 0, remark, name, location, path, to }) => (
          <li>
            {figure && (
              <span class="number" style={{ "--part": `${100 * Math.min(1, Math.abs(part))}%` }}>
                {figure}
                {remark !== undefined && <span class="share"> {remark}</span>}
              </span>
            )}
            <span
              class={location === undefined ? "object" : "place"}
              title={location === undefined ? location : `${name} ${location}`}
            >
              <span class="name">
                <MaybeLink
                  to={to}
                  text={printable(location === undefined ? name : shortName(name))}
                />
              </span>
              {location && <Tail class="location" text={location} />}
              {path && <span class="path">{printable(path)}</span>}
            </span>
          </li>
        ))}
      </ul>
      {entries.length > count && (
        <button onClick={() => setCount(count * 8)}>
          More of {formatValue(entries.length + omitted, "count")}
        </button>
      )}
      {entries.length <= count && omitted > 0 && (
        <p class="muted">And {formatValue(omitted, "count")} more.</p>
      )}
    </section>
  );
}

/** Shows no earlier answer meanwhile, since that would be of another row. */
export function Pending<T>({
  asked,
  children,
}: {
  asked: Asked<T>;
  children: (value: T) => ComponentChildren;
}): JSX.Element {
  if (asked.error !== undefined) return <Problem message={asked.error} />;
  if (asked.isBusy)
    return (
      <p class="hint" aria-busy>
        Working…
      </p>
    );
  return <>{asked.value !== undefined && children(asked.value)}</>;
}
