// A store as a source of queries.
import type { Output, Query, SourcePlugin } from "@profpipe/core";
import { parseAddress } from "./address.js";
import { type ReadOptions, replay } from "./replay.js";
import type { CaptureRow } from "./schema.js";
import { find, type Store } from "./store.js";

/** These look at no label but those that the query names, so the store may sum over the others. */
const SUMMING = ["summary", "top", "tree", "diff", "check", "callers", "source", "ledger"];

/**
 * A source for the addresses that begin with `name:`.
 *
 * @param open - Gets an address without its query.
 */
export function sourceOf(name: string, open: (place: string) => Store): SourcePlugin {
  return {
    apiVersion: 1,
    name,
    async open(address, out, query, signal) {
      const { place, selection } = parseAddress(address);
      const store = open(place);
      try {
        const captures = await find(store.backend, selection);
        warnOfSum(query, captures, out);
        await replay(store.backend, captures, out, { ...needsOf(query), name: address }, signal);
      } finally {
        await store.close();
      }
    },
  };
}

function needsOf(query: Query): ReadOptions {
  const { report, to, runs, by = [], where = [], labelRoot = [], labelLeaf = [] } = query;
  const labels = [by, where, labelRoot, labelLeaf].flat().map((each) => String(each).split("=")[0]);
  const apart = runs === true || report === "trend" || labels.includes("source");
  return SUMMING.includes(String(report)) || to === "html" ? { apart, labels } : { apart };
}

/** Ten builds added up would let any one build pass. */
function warnOfSum({ report, runs }: Query, { length }: readonly CaptureRow[], out: Output): void {
  if ((report !== "diff" && report !== "check") || runs || length === 1) return;
  const advice = "If they are repeats, give --runs; for the newest alone, add last=1 to the query.";
  out.warn("added-up", `${length} captures are added up. ${advice}`);
}
