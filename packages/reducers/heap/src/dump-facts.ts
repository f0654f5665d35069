// What a recorder says of a dump, beside its objects.
import { capturesOf, type Origin, type Totals, totalsOf } from "@profpipe/core";

export interface DumpFacts extends Pick<Totals, "resident" | "heap" | "external"> {
  /** The resident memory that dumps have left behind, which `resident` is without. */
  readonly overhead: number;
  /** True when the program was ending. */
  readonly atExit: boolean;
  /** True when other threads have had a share in `resident`. */
  readonly hasThreads: boolean;
}

/** The last of a recording's dumps is taken at exit, also where it has no mark that says so. */
const RECORDED = /(^|[/\\])0\d{3}\.heapsnapshot$/;

export function factsOfDump(origin: Origin): DumpFacts {
  const capture = capturesOf([origin]).find((each) => each.origin.source === origin.source);
  const counters: Partial<Record<string, number>> = capture?.counters ?? {};
  const { resident, heap, external } = capture ? totalsOf(capture) : {};
  return {
    resident,
    heap,
    external,
    overhead: counters.dump_overhead_bytes ?? 0,
    atExit: Boolean(counters.dump_at_exit ?? RECORDED.test(origin.source)),
    hasThreads: (counters.dump_threads ?? 1) > 1,
  };
}
