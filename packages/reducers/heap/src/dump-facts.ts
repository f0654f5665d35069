// What a recorder says of a dump, beside its objects.
import { capturesOf, type Origin, type Totals, totalsOf } from "@profpipe/core";

export interface DumpFacts extends Pick<Totals, "resident" | "heap" | "external"> {
  /** The resident memory that dumps have left behind, which `resident` is without. */
  readonly overhead: number;
  /** True when the program was ending. */
  readonly atExit: boolean;
  /** True when other threads have had a share in `resident`. */
  readonly hasThreads: boolean;
  /** The bytes that the program had allocated by then, freed or not. */
  readonly allocated: number | undefined;
  /** At exit: the bytes that came after the dump before, and were let go of as the program ended. */
  readonly unseen: number;
  /** At exit: the bytes that came after the last collection, and the most garbage that one had found. */
  readonly unweighed: number;
  readonly garbage: number;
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
    allocated: counters.dump_allocated_bytes,
    unseen: counters.dump_unseen_bytes ?? 0,
    unweighed: counters.dump_unweighed_bytes ?? 0,
    garbage: counters.dump_garbage_bytes ?? 0,
  };
}
