import type { ProfileEvent } from "../events/event.js";
import { createLabelTable, labelOf, type Labels, noLabels } from "../events/labels.js";
import type { Origin } from "../events/origin.js";
import { cached } from "../util/cached.js";

type ByClass = Map<string | undefined, Labels>;
type ByType = Map<string | undefined, ByClass>;

/**
 * Gives the labels that a collector keeps of an event, interned across imports: those in `keys`
 * or, without it, all of them and the type.
 */
export function createLabelPicker(
  keys: readonly string[] | undefined,
): (event: ProfileEvent) => Labels {
  if (keys?.length === 0) return () => noLabels;
  const intern = createLabelTable();
  const pick = (event: ProfileEvent): Labels =>
    intern(
      keys
        ? Object.fromEntries(keys.map((key) => [key, labelOf(event, key)]))
        : { ...event.labels, type: labelOf(event, "type") },
    );

  // The result depends on four things alone, and looking them up is far cheaper than interning.
  const byOrigin = new WeakMap<Origin, WeakMap<Labels, ByType>>();
  let origin: Origin | undefined;
  let byLabels = new WeakMap<Labels, ByType>();
  let labels: Labels | undefined;
  let byType: ByType = new Map();

  return (event) => {
    if (event.origin !== origin || event.labels !== labels) {
      if (event.origin !== origin) byLabels = cached(byOrigin, event.origin, () => new WeakMap());
      ({ origin, labels } = event);
      byType = cached<Labels, ByType>(byLabels, labels, newMap);
    }
    const type = event.kind === "sample" ? undefined : event.type;
    const byClass = cached<string | undefined, ByClass>(byType, type, newMap);
    const finer = event.kind === "heap-object" ? event.class : undefined;
    let picked = byClass.get(finer);
    if (picked === undefined) byClass.set(finer, (picked = pick(event)));
    return picked;
  };
}

function newMap<K, V>(): Map<K, V> {
  return new Map();
}
