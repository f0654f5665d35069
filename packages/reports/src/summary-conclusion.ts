// The sentences that a summary of time leads with.
import {
  collectStacks,
  type Reducer,
  type ReportContext,
  runtimeOf,
  type Stacks,
  type Table,
} from "@profpipe/core";
import type { MemoryPattern } from "@profpipe/core/internal";
import { map, pipe } from "rxjs";
import type { Filters } from "./filters/filters.js";
import { divideElapsed, type Elapsed, elapsedText, THREAD_STATES } from "./summary-elapsed.js";
import { concludeWaits, type Finding, WAIT_LABELS } from "./summary-waits.js";

/** What a summary has beside its main table. */
export interface Concluded {
  readonly elapsed?: Elapsed;
  /** Of a capture with waits: why it is slow, the weightiest first. */
  readonly findings?: readonly Finding[];
  /** Of a recording of allocations: what its memory did over time. */
  readonly patterns?: readonly MemoryPattern[];
}

export interface Conclusion extends Table, Concluded {
  readonly notes: readonly string[];
  readonly related: readonly Table[];
}

/** A shorter run is mostly idle by its start and its end alone. */
const LEAST_IDLE_NS = 100e6;
const UNDER_TSX =
  "tsx puts each file on one line, so hot lines are not known. For those, let Node.js 22.18 or later run the TypeScript itself, or record a build of tsc or of esbuild --sourcemap.";

export function conclusion(
  query: Filters,
  limit: number,
  { spell }: ReportContext,
): Reducer<Conclusion> {
  function conclude(stacks: Stacks): Conclusion {
    const { origins, entries } = stacks;
    const elapsed = query.busy || query.where ? undefined : divideElapsed(stacks);
    const waits = concludeWaits(stacks, elapsed?.total ?? 0, limit, spell);
    const advice =
      origins.length > 0 && !waits && isMostlyIdle(elapsed) && runtimeOf(origins[0]).aboutWaits;
    const notes = [
      elapsed && elapsed.total > 0 && elapsedText(elapsed),
      advice,
      ...(waits?.notes ?? []),
      entries.some(({ labels }) => labels.package === "tsx") && UNDER_TSX,
    ].filter((note) => typeof note === "string");
    const found = { elapsed, findings: waits?.findings, notes, related: waits?.tables ?? [] };
    return { kind: "table", origins, columns: [], rows: [], ...found };
  }
  const labels = [...THREAD_STATES, ...WAIT_LABELS, "package"];
  return pipe(collectStacks({ labels, accounts: true }), map(conclude));
}

export function isMostlyIdle(elapsed: Elapsed | undefined): boolean {
  return elapsed !== undefined && elapsed.waiting > Math.max(LEAST_IDLE_NS, elapsed.total / 2);
}
