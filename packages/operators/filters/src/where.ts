import { labelOf, NONE, type ProfileEvent, ProfpipeError } from "@profpipe/core";
import { numberIn, toRegExp } from "@profpipe/core/internal";
import { concatWith, defer, EMPTY, filter, type MonoTypeOperatorFunction } from "rxjs";
import { type OperatorOptions, warnUnlessFound } from "./warn.js";

/** A label's whole value, in which `1` and `"1"` are the same, or a `RegExp` to try on it. */
export type LabelValue = string | number | RegExp;

/** The numbers from `min` to `max`, both included. */
export interface LabelRange {
  readonly min?: number;
  readonly max?: number;
}

type Wanted = LabelValue | LabelRange;

const VALUES_SHOWN = 8;
/** A label may differ on every event, as a request id does. */
const VALUES_REMEMBERED = 1 << 16;

/**
 * Keeps the events whose label has this value, or one of these. `type`, `class`, `source` and
 * `section` count as labels, and the value `(none)` picks the events that lack the label. A range
 * is an error if no event has the label.
 */
export function where<E extends ProfileEvent>(
  label: string,
  value: LabelValue | LabelRange | readonly (LabelValue | LabelRange)[],
  options: OperatorOptions = {},
): MonoTypeOperatorFunction<E> {
  const wanted = [value].flat();
  const isWanted = labelTest(wanted);

  return (source) =>
    defer(() => {
      const results = new Map<string | number | undefined, boolean>();
      const message = (): string =>
        `where ${label}=${[...new Set(wanted.map(describe))].join(" or ")} matches nothing. ${choices(label, results.keys())}`;
      const keep = (found: () => void): MonoTypeOperatorFunction<E> =>
        filter((event) => {
          const actual = labelOf(event, label);
          let result = results.get(actual);
          if (result === undefined) {
            result = isWanted(actual);
            if (results.size < VALUES_REMEMBERED) results.set(actual, result);
            if (result) found();
          }
          return result;
        });
      const checkLabel = defer(() => {
        if (results.size !== 1 || !results.has(undefined)) return EMPTY;
        throw new ProfpipeError(
          "usage",
          `no event has the label "${label}", so no range of it can be picked`,
        );
      });
      const checked = wanted.some(isRange) ? source.pipe(concatWith(checkLabel)) : source;
      return checked.pipe(warnUnlessFound(options, message, keep));
    });
}

/** Tells whether a label's value is one that {@link where} would keep. */
export function labelTest(
  wanted: readonly Wanted[],
): (actual: string | number | undefined) => boolean {
  const tests = wanted.map(valueTest);
  return (actual) => tests.some((test) => test(actual));
}

function isRange(wanted: Wanted): wanted is LabelRange {
  return typeof wanted === "object" && !("test" in wanted);
}

function describe(wanted: Wanted): string {
  return isRange(wanted) ? `${wanted.min ?? ""}..${wanted.max ?? ""}` : String(wanted);
}

function valueTest(wanted: Wanted): (actual: string | number | undefined) => boolean {
  if (isRange(wanted)) {
    const { min = -Infinity, max = Infinity } = wanted;
    return (actual) => {
      const number = numberIn(actual) ?? NaN;
      return number >= min && number <= max;
    };
  }
  if (typeof wanted !== "object") return (actual) => String(actual ?? NONE) === String(wanted);
  const regExp = toRegExp("where", wanted);
  return (actual) => actual !== undefined && regExp.test(String(actual));
}

function choices(label: string, seen: Iterable<string | number | undefined>): string {
  const values = [...seen].filter((value) => value !== undefined);
  if (values.length === 0) return `No event has the label "${label}".`;
  if (values.length > VALUES_SHOWN && values.every((value) => typeof value === "number")) {
    values.sort((a, b) => a - b);
    return `Its values go from ${values[0]} to ${values.at(-1)}.`;
  }
  const more = values.length > VALUES_SHOWN ? ", and more" : "";
  return `Its values are: ${values.slice(0, VALUES_SHOWN).join(", ")}${more}.`;
}
