import { type EventNeeds, metrics, ProfpipeError, type ReducerPlugin } from "@profpipe/core";
import { parseQuantity } from "@profpipe/core/internal";
import { isOwnCode } from "@profpipe/operators";
import * as heap from "@profpipe/reducer-heap";
import { concatMap, from, map, toArray } from "rxjs";
import { type HeapQuery, objectsOf } from "./heap.js";
import { ALLOCATIONS, type SitesQuery, withInferredSites } from "./inferred-sites.js";
import { leakPage } from "./leak-page.js";
import { hasReport, type LeaksReport, reportOnThread, type Reports } from "./leak-series.js";
import { threadsIn, worstOfThreads } from "./leak-threads.js";
import { withVerdict } from "./leak-verdict.js";
import { flag, limitOf, text, viewOptions } from "./options.js";

type LeaksQuery = HeapQuery & SitesQuery & { readonly min?: string; readonly max?: string };

const [USUAL_LEAKS, MOST_IN_PAGE] = [10, 100];
/** The most that is dropped as noise by default. */
const NOISE_BYTES = 4096;

export const leaks: ReducerPlugin<LeaksQuery, LeaksReport, "leaks"> = {
  apiVersion: 1,
  name: "leaks",
  description: "what grows from one heap dump to the next, and who holds it",
  details:
    "What grows over two or more heap dumps of one program, oldest first, and the deepest holder " +
    "that explains it. A container that churns without growing is no leak. A third dump tells " +
    "steady growth from a cache that has filled up.",
  examples: [
    ["leaks before.json after.json", "the holders that grew, worst first"],
    ["leaks 1.heapsnapshot 2.heapsnapshot 3.heapsnapshot", "and whether they keep growing"],
    [
      "leaks before.json after.json -o leaks.html",
      "as a page to send, with the last heap's objects",
    ],
    ["leaks profpipe-heaps", "the report of `record --heap` again, over all its threads"],
    ["leaks profpipe-heaps --max 1MiB", "fail a build on a leak"],
    ["leaks before.dump after.dump --bytecode game.hl", "HashLink heaps, with the names of types"],
  ],
  options: {
    ...viewOptions({ limit: `show this many holders (text: ${USUAL_LEAKS})` }),
    min: text("<bytes>", "hide holders that grew by less, such as 1MiB (default: up to 4KiB)"),
    max: text("<bytes>", "fail, with status 1, if a holder grew by more"),
    ...ALLOCATIONS,
    internal: flag("also list the runtime's own growth, such as compiled code"),
  },
  kinds: ["table", "stacks"],
  filters: "objects",
  everyThread: true,
  verdict: "max",
  report(query, context) {
    const threads = threadsIn(context.groups);
    if (!threads.some(hasReport)) {
      throw new ProfpipeError("usage", "leaks compares two or more heap dumps, oldest first", {
        hint: "For what holds the memory in a single dump, use `profpipe retained`.",
      });
    }
    const [asked, max = Infinity] = [query.min, query.max].map((size) =>
      size === undefined ? size : parseQuantity(size, metrics.bytes),
    );
    // Nothing that breaks the limit may be hidden.
    const min = max < (asked ?? NOISE_BYTES) ? max : asked;
    const explain = context.exporter?.interactive;
    const limit = explain ? (query.limit ?? MOST_IN_PAGE) : limitOf(query, context, USUAL_LEAKS);
    const options = {
      limit,
      min,
      internal: query.internal,
      explain,
      spell: context.spell,
      isOwn: isOwnCode,
    };
    const strict = query.max !== undefined;
    const reportsWith = (needs: EventNeeds): Reports => ({
      compare: (sources) =>
        objectsOf(query, context, { ...needs, sources, strict }).pipe(heap.leaks(options)),
      holders: (dump) =>
        objectsOf(query, context, { sources: [dump] }).pipe(
          heap.retained({ by: "holder", limit: USUAL_LEAKS }),
        ),
    });

    return withInferredSites(query, context).pipe(
      concatMap((needs) =>
        from(threads).pipe(concatMap((thread) => reportOnThread(thread, reportsWith(needs)))),
      ),
      toArray(),
      concatMap((all) => {
        const worst = worstOfThreads(all);
        const table = strict ? withVerdict(worst, all, max, context.spell) : worst;
        return explain
          ? leakPage(table, all, query, context).pipe(
              map((page) => ({ ...page, passed: table.passed })),
            )
          : [table];
      }),
    );
  },
};
