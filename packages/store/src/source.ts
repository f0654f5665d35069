// A store as a source of queries.
import { numberIn, type Output, type Query, type SourcePlugin } from "@profpipe/core";
import { parseAddress } from "./address.js";
import { groupBy } from "./group-by.js";
import { type ReadOptions, replay } from "./replay.js";
import type { CaptureRow } from "./schema.js";
import { labelsOf } from "./selection.js";
import { find, type Store } from "./store.js";

/** These look at no label but those that the query names, so the store may sum over the others. */
const SUMMING = ["summary", "top", "tree", "diff", "check", "callers", "source", "ledger", "trend"];

/**
 * A source for the addresses that begin with `name:`.
 *
 * @param open - Gets an address without its query.
 */
export function sourceOf(name: string, open: (place: string) => Store): SourcePlugin {
  return {
    apiVersion: 1,
    name,
    async open(address, out, query, signal, isFirst) {
      const { place, selection } = parseAddress(address);
      const store = open(place);
      try {
        const needs = needsOf(query);
        const found = await find(store.backend, selection);
        // Another address of the same read may have selected some of them. In layout 1, the equal
        // runs of two stores have one id.
        const captures = (needs.apart ? narrowed(found, query) : found).filter(
          ({ capture, time }) => isFirst?.(`${capture} ${time}`) ?? true,
        );
        if (captures.length === 0) return;
        warnOfSum(query, captures, out);
        await replay(store.backend, captures, out, { ...needs, name: address }, signal);
      } finally {
        await store.close();
      }
    },
  };
}

function needsOf(query: Query): ReadOptions {
  const { report, to, runs, by = [], where = [], labelRoot = [], labelLeaf = [] } = query;
  const labels = [by, where, labelRoot, labelLeaf].flat().map((each) => String(each).split("=")[0]);
  const apart = runs === true || report === "trend";
  const isSumming = SUMMING.includes(String(report)) || to === "html";
  return isSumming || labels.includes("source") ? { apart, labels } : { apart };
}

/** Leaves out the captures that `--where` would empty, since each would count as a run of 0. */
function narrowed(captures: readonly CaptureRow[], { where = [] }: Query): readonly CaptureRow[] {
  const conditions = [where].flat().map((each) => String(each).split(/=(.*)/s));
  for (const [name, alternatives] of groupBy(conditions, ([name]) => name)) {
    const picked = captures.filter((capture) => {
      const value = labelsOf(capture)[name] as string | undefined;
      return alternatives.some(
        ([, wanted]) => wanted === value || isInRange(numberIn(value), wanted),
      );
    });
    // Otherwise it is a label of events, or the filter will say that nothing matches.
    if (picked.length > 0) captures = picked;
  }
  return captures;
}

function isInRange(value: number | undefined, range: string): boolean {
  const [min, max] = /^(.*)\.\.(.*)$/.exec(range)?.slice(1) ?? ["NaN"];
  return (
    value !== undefined && value >= Number(min || -Infinity) && value <= Number(max || Infinity)
  );
}

/** Ten builds added up would let any one build pass. */
function warnOfSum(
  { report, runs, parts }: Query,
  { length }: readonly CaptureRow[],
  out: Output,
): void {
  if ((report !== "diff" && report !== "check") || runs || parts || length === 1) return;
  const advice = "If they are repeats, give --runs; for the newest alone, add last=1 to the query.";
  out.warn("added-up", `${length} captures are added up. ${advice}`);
}
