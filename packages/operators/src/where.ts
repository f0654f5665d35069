import { labelOf, NONE, type ProfileEvent } from "@profpipe/core";
import { defer, filter, type MonoTypeOperatorFunction } from "rxjs";
import { toRegExp } from "./pattern.js";
import { type OperatorOptions, warnUnlessFound } from "./warn.js";

/** A label's whole value, in which `1` and `"1"` are the same, or a `RegExp` to try on it. */
export type LabelValue = string | number | RegExp;

const VALUES_SHOWN = 8;
/** A label may differ on every event, as a request id does. */
const VALUES_REMEMBERED = 1 << 16;

/**
 * Keeps the events whose label has this value, or one of these. `type`, `class`, `source` and
 * `section` count as labels, and the value `(none)` picks the events that lack the label.
 */
export function where<E extends ProfileEvent>(
  label: string,
  value: LabelValue | readonly LabelValue[],
  options: OperatorOptions = {},
): MonoTypeOperatorFunction<E> {
  const wanted = [value].flat();
  const tests = wanted.map(valueTest);

  return (source) =>
    defer(() => {
      const results = new Map<string | number | undefined, boolean>();
      const message = (): string =>
        `where ${label}=${wanted.join(" or ")} matches nothing. ${choices(label, results.keys())}`;
      const keep = (found: () => void): MonoTypeOperatorFunction<E> =>
        filter((event) => {
          const actual = labelOf(event, label);
          let result = results.get(actual);
          if (result === undefined) {
            result = tests.some((test) => test(actual));
            if (results.size < VALUES_REMEMBERED) results.set(actual, result);
            if (result) found();
          }
          return result;
        });
      return source.pipe(warnUnlessFound(options, message, keep));
    });
}

function valueTest(wanted: LabelValue): (actual: string | number | undefined) => boolean {
  if (typeof wanted !== "object") return (actual) => String(actual ?? NONE) === String(wanted);
  const regExp = toRegExp("where", wanted);
  return (actual) => actual !== undefined && regExp.test(String(actual));
}

function choices(label: string, seen: Iterable<string | number | undefined>): string {
  const values = [...seen].filter((value) => value !== undefined);
  if (values.length === 0) return `No event has the label "${label}".`;
  const more = values.length > VALUES_SHOWN ? ", and more" : "";
  return `Its values are: ${values.slice(0, VALUES_SHOWN).join(", ")}${more}.`;
}
