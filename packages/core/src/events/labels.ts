import { cached } from "../util/cached.js";
import type { ProfileEvent } from "./event.js";
import { sectionName } from "./origin.js";

/**
 * Facts about an event, interned. They have no prototype, so any name is only a name. By
 * convention `thread` and `task` say who ran, `category` where memory is charged, and `state` what
 * a sampled thread was doing: `running`, `gc`, `idle`, `sleeping` or `program`.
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

/** A label of an event, or one of the fields that read like labels: `type`, `class`, `source`, `section`. */
export function labelOf(event: ProfileEvent, name: string): string | number | undefined {
  switch (name) {
    case "type":
      return event.kind === "sample" ? event.labels.type : event.type;
    case "class":
      if (event.kind === "heap-object") return event.class;
      return event.labels.class ?? labelOf(event, "type");
    case "source":
      return event.labels.source ?? event.origin.source;
    case "section":
      return event.labels.section ?? sectionName(event.origin);
    default:
      return event.labels[name];
  }
}
