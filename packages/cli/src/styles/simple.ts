import { collectStacks, pruneReport } from "@profpipe/core";
import { hashlinkLayout, heapstatLayout, luauLayout, zigLayout } from "@profpipe/exporter-layouts";
import { flat } from "@profpipe/reducer-flat";
import { ledger } from "@profpipe/reducer-ledger";
import { map } from "rxjs";
import { byFirst } from "../pipeline/by-first.js";
import { filters } from "../pipeline/filters.js";
import type { Style } from "./style.js";

export const heapstat: Style = {
  flags: ["limit"],
  reduce: (session, from) =>
    from.pipe(
      filters(session),
      byFirst((first) => {
        // Left to itself, `flat` shows a heap by type, userdata and category, but stacks by function.
        const by = first?.origin.hasStacks ? "type" : undefined;
        const counts = first?.origin.defaultMetric === "count";
        const hasBytes = first?.origin.metrics.some(({ name }) => name === "bytes");
        return flat({
          by,
          metric: counts && hasBytes ? "bytes" : undefined,
          limit: session.flags.limit,
          from,
        });
      }),
    ),
  layout: heapstatLayout,
};

export const luau: Style = {
  flags: [],
  reduce: (session, from) =>
    from.pipe(filters(session), collectStacks({ ...luauLayout().collect, from })),
  layout: luauLayout,
};

export const hashlink: Style = {
  flags: ["sort"],
  sorts: ["count", "self"],
  reduce: (session, from) =>
    from.pipe(
      filters(session, { stacks: true }),
      collectStacks({ ...hashlinkLayout().collect, from }),
    ),
  layout: ({ sort }) => hashlinkLayout({ sortBySize: sort === "self" }),
};

export const zig: Style = {
  flags: ["limit", "by"],
  reduce(session, from) {
    const { by, limit, lenient } = session.flags;
    return from.pipe(
      filters(session),
      ledger({ by, lenient, onWarning: session.warn, from }),
      map((report) => pruneReport(report, { limit })),
    );
  },
  layout: zigLayout,
};
