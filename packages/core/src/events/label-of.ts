import type { ProfileEvent } from "./event.js";
import { sectionName } from "./origin.js";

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
