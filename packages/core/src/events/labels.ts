import { cached } from "../util/cached.js";

/**
 * Facts about an event, interned. They have no prototype, so any name is only a name. By
 * convention `thread` and `task` say who ran, `category` where memory is charged, and `state` what
 * a sampled thread was doing: `running`, `gc`, `compiling`, `idle`, `sleeping` or `program`.
 * `unplaced` says why a stack lacks frames that the program had, such as `cut stacks`.
 */
export type Labels = Readonly<Record<string, string | number | undefined>>;

export const noLabels: Labels = Object.freeze(Object.create(null) as Labels);

/** A function that returns one frozen object for equal labels, and drops `undefined` values. */
export function createLabelTable(): (labels: Labels) => Labels {
  const interned = new Map<string, Labels>([["[]", noLabels]]);
  return (labels) => {
    const pairs = Object.entries(labels).filter(([, value]) => value !== undefined);
    pairs.sort(([a], [b]) => (a < b ? -1 : 1));
    return cached(interned, JSON.stringify(pairs), () =>
      Object.freeze(Object.setPrototypeOf(Object.fromEntries(pairs), null) as Labels),
    );
  };
}

/** A label's value as a number, if it is one. Some formats have only text, such as `"12"`. */
export function numberIn(value: Labels[string]): number | undefined {
  if (typeof value === "number") return value;
  return value !== undefined && /^-?\d+(\.\d+)?$/.test(value) ? Number(value) : undefined;
}
