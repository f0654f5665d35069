import { collectStacks, pruneReport } from "@profpipe/core";
import { byFirst } from "@profpipe/core/internal";
import { hashlinkLayout, heapstatLayout, luauLayout, zigLayout } from "@profpipe/exporter-layouts";
import { flat } from "@profpipe/reducer-flat";
import { ledger } from "@profpipe/reducer-ledger";
import { map } from "rxjs";
import type { Style } from "./style.js";

export const heapstat: Style = {
  options: ["limit"],
  report({ limit }, { events }) {
    return events().pipe(
      byFirst((first) => {
        // Left to itself, `flat` shows a heap by type, userdata and category, but stacks by function.
        const by = first?.origin.hasStacks ? "type" : undefined;
        const counts = first?.origin.defaultMetric === "count";
        const hasBytes = first?.origin.metrics.some(({ name }) => name === "bytes");
        return flat({
          by,
          metric: counts && hasBytes ? "bytes" : undefined,
          limit,
          optionalLabels: true,
        });
      }),
    );
  },
  layout: heapstatLayout,
};

export const luau: Style = {
  options: [],
  report(_, { events }) {
    return events().pipe(collectStacks(luauLayout().collect));
  },
  layout: luauLayout,
};

export const hashlink: Style = {
  options: ["sort"],
  sorts: ["count", "self"],
  report(_, { events }) {
    return events({ stacks: true }).pipe(collectStacks(hashlinkLayout().collect));
  },
  layout: ({ sort }) => hashlinkLayout({ sortBySize: sort === "self" }),
};

export const zig: Style = {
  options: ["limit", "by"],
  report({ by, limit, lenient }, { events, onWarning }) {
    return events().pipe(
      ledger({ by, lenient, onWarning }),
      map((report) => pruneReport(report, { limit })),
    );
  },
  layout: zigLayout,
};
