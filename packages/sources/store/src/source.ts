// A store as a source of queries.
import type { NoOptions, SourceNeeds, SourcePlugin } from "@profpipe/core";
import { parseAddress } from "./address.js";
import { replay } from "./replay.js";
import type { CaptureRow } from "./schema.js";
import { labelsOf } from "./selection.js";
import { find, type Store } from "./store.js";

/**
 * A source for the addresses that begin with `name:`.
 *
 * @param open - Gets an address without its query.
 */
export function sourceOf(name: string, open: (place: string) => Store): SourcePlugin<NoOptions> {
  return {
    apiVersion: 1,
    name,
    async open(address, out, _query, signal, isFirst, needs) {
      const { place, selection } = parseAddress(address);
      const store = open(place);
      try {
        const { apart, oneRun, labels: named = [], onlyLabels } = needs;
        const found = await find(store.backend, selection);
        // Another address of the same read may have selected some of them. In layout 1, the equal
        // runs of two stores have one id.
        const captures = (apart ? picked(found, needs) : found).filter(({ capture, time }) =>
          isFirst(`${capture} ${time}`),
        );
        if (captures.length === 0) return;
        if (oneRun && captures.length > 1) {
          out.warn(
            "added-up",
            (spell) =>
              `${captures.length} captures are added up. If they are repeats, give ${spell("runs")}; ` +
              "for the newest alone, add last=1 to the query.",
          );
        }
        const others = onlyLabels ? [] : captures.flatMap((each) => Object.keys(labelsOf(each)));
        const labels = [...new Set([...named, ...others])];
        await replay(store.backend, captures, out, { apart, labels, name: address }, signal);
      } finally {
        await store.close();
      }
    },
  };
}

/** Leaves out the captures that a filter would empty, since each would count as a run of 0. */
function picked(captures: readonly CaptureRow[], { picks }: SourceNeeds): readonly CaptureRow[] {
  for (const [label, isWanted] of picks ?? []) {
    const kept = captures.filter((capture) => {
      const value = labelsOf(capture)[label] as string | undefined;
      return value !== undefined && isWanted(value);
    });
    // Otherwise it is a label of events, or the filter will say that nothing matches.
    if (kept.length > 0) captures = kept;
  }
  return captures;
}
