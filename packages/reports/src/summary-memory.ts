// The sentences that a summary of allocations leads with.
import { type Origin, type Reducer, runtimeOf } from "@profpipe/core";
import { describePatterns, fanOut } from "@profpipe/core/internal";
import { own } from "@profpipe/operators";
import { flat } from "@profpipe/reducer-flat";
import { memoryTimeline } from "@profpipe/reducer-timeline";
import { defer, forkJoin, map, of } from "rxjs";
import type { Conclusion } from "./summary-conclusion.js";

export function memoryConclusion(origin: Origin): Reducer<Conclusion> {
  const { aboutTypes } = runtimeOf(origin);
  return fanOut((events) =>
    forkJoin([
      events.pipe(memoryTimeline({ optional: true })),
      aboutTypes ? defer(() => events).pipe(own(), flat({ by: ["line", "type"] })) : of(undefined),
    ]).pipe(
      map(([{ patterns, origins }, lines]) => {
        const notes = [
          ...describePatterns(patterns),
          ...(lines && aboutTypes ? aboutTypes(lines.rows) : []),
        ];
        const found = patterns.length > 0 && { patterns };
        return { kind: "table", origins, columns: [], rows: [], notes, related: [], ...found };
      }),
    ),
  );
}
