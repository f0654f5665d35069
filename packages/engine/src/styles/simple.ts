import { collectStacks, pruneReport } from "@profpipe/core";
import { hashlinkLayout, heapstatLayout, luauLayout, zigLayout } from "@profpipe/exporter-layouts";
import { flat } from "@profpipe/reducer-flat";
import { ledger } from "@profpipe/reducer-ledger";
import { map } from "rxjs";
import { byFirst } from "../by-first.js";
import type { Style } from "./style.js";

export const heapstat: Style = {
  options: ["limit"],
  report({ limit }, { events }) {
    const from = events();
    return from.pipe(
      byFirst((first) => {
        // Left to itself, `flat` shows a heap by type, userdata and category, but stacks by function.
        const by = first?.origin.hasStacks ? "type" : undefined;
        const counts = first?.origin.defaultMetric === "count";
        const hasBytes = first?.origin.metrics.some(({ name }) => name === "bytes");
        return flat({ by, metric: counts && hasBytes ? "bytes" : undefined, limit, from });
      }),
    );
  },
  layout: heapstatLayout,
};

export const luau: Style = {
  options: [],
  report(_, { events }) {
    const from = events();
    return from.pipe(collectStacks({ ...luauLayout().collect, from }));
  },
  layout: luauLayout,
};

export const hashlink: Style = {
  options: ["sort"],
  sorts: ["count", "self"],
  report(_, { events }) {
    const from = events({ stacks: true });
    return from.pipe(collectStacks({ ...hashlinkLayout().collect, from }));
  },
  layout: ({ sort }) => hashlinkLayout({ sortBySize: sort === "self" }),
};

export const zig: Style = {
  options: ["limit", "by"],
  report({ by, limit, lenient }, { events, onWarning }) {
    const from = events();
    return from.pipe(
      ledger({ by, lenient, onWarning, from }),
      map((report) => pruneReport(report, { limit })),
    );
  },
  layout: zigLayout,
};
