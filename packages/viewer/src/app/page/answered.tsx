import { printable } from "@profpipe/core";
import type { ComponentChildren, JSX } from "preact";
import { type Answer, CONTROLS } from "../protocol.js";
import { go } from "./address.js";
import { textOf } from "./figures.js";
import type { Asked } from "./hooks.js";

export function Problem({ message }: { message: string }): JSX.Element {
  return (
    <div class="problem" role="alert">
      <p>{printable(message)}</p>
      {message.includes(`"${CONTROLS.partial}"`) && (
        <button onClick={() => go({ partial: true })}>{CONTROLS.partial}</button>
      )}
    </div>
  );
}

export function Notes({ notes = [] }: { notes?: readonly string[] }): JSX.Element | null {
  if (notes.length === 0) return null;
  return (
    <ul class="notes" tabIndex={0} aria-label="Notes">
      {notes.map((note) => (
        <li>{printable(note)}</li>
      ))}
    </ul>
  );
}

interface Props {
  readonly asked: Asked<Answer>;
  /** Beside the headline. */
  readonly tools?: ComponentChildren;
  readonly children: ComponentChildren;
}

/** The main view: a report's headline and notes above its picture, or why there is none. */
export function Answered({ asked: { value, error, isBusy }, tools, children }: Props): JSX.Element {
  return (
    <section class="view" aria-label="View" aria-busy={isBusy}>
      {error !== undefined && <Problem message={error} />}
      {!value && error === undefined && (
        <p class="hint" role="status">
          Working…
        </p>
      )}
      {value && (
        <>
          <div class="headline">
            <p class="summary">
              {value.report.summary?.map((field) => {
                const text = textOf(value.report, field);
                return (
                  text && (
                    <span>
                      {printable(field.title)} <b>{text}</b>{" "}
                    </span>
                  )
                );
              })}
            </p>
            {tools}
          </div>
          <Notes notes={value.notes} />
          {children}
        </>
      )}
    </section>
  );
}
