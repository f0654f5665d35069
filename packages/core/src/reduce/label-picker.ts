import type { ProfileEvent } from "../events/event.js";
import { labelOf } from "../events/label-of.js";
import { createLabelTable, type Labels, noLabels } from "../events/labels.js";
import type { Origin } from "../events/origin.js";
import { cached } from "../util/cached.js";
import type { StacksOptions } from "./stacks-options.js";

type ByClass = Map<string | undefined, Labels>;
type ByType = Map<string | undefined, ByClass>;

/**
 * Gives the labels that a collector keeps of an event, interned across imports: those in `keys`
 * or, without it, all of them and the type.
 */
export function createLabelPicker(keys: StacksOptions["labels"]): (event: ProfileEvent) => Labels {
  const intern = createLabelTable();
  let wanted: readonly string[] | undefined;
  const pick = (event: ProfileEvent): Labels =>
    intern(
      wanted
        ? Object.fromEntries(wanted.map((key) => [key, labelOf(event, key)]))
        : { ...event.labels, type: labelOf(event, "type") },
    );

  // The result depends on four things alone, and looking them up is far cheaper than interning.
  const byOrigin = new WeakMap<Origin, WeakMap<Labels, ByType>>();
  let origin: Origin | undefined;
  let byLabels = new WeakMap<Labels, ByType>();
  let labels: Labels | undefined;
  let byType: ByType = new Map();

  return (event) => {
    if (event.origin !== origin) {
      origin = event.origin;
      wanted = typeof keys === "function" ? keys(origin) : keys;
      byLabels = cached(byOrigin, origin, () => new WeakMap());
      labels = undefined;
    }
    if (wanted?.length === 0) return noLabels;
    if (event.labels !== labels) {
      labels = event.labels;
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
