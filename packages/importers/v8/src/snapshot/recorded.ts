// The member `profpipe`, which `profpipe record` adds to a snapshot's header.
import type { Input, Totals } from "@profpipe/core";
import { partitionPoint } from "@profpipe/core/internal";
import { isCount, isListOf, isRecord } from "../json-shapes.js";
import { areReadings, type MemoryReading } from "../memory.js";

export interface RecordedDump {
  readonly totals: Totals;
  readonly counters: readonly (readonly [name: string, value: number])[];
  /**
   * For each script that was compiled in memory: triples of a line and a column of the code that
   * ran, in order, and the line of the source that begins there. All count from 1.
   */
  readonly lines: ReadonlyMap<string, readonly number[]>;
  /** From the start of the recording up to this dump. */
  readonly memory: readonly MemoryReading[];
}

const COUNTERS = {
  overhead: "dump_overhead_bytes",
  atExit: "dump_at_exit",
  pid: "dump_process_id",
  threads: "dump_threads",
  allocated: "dump_allocated_bytes",
  unseen: "dump_unseen_bytes",
  unweighed: "dump_unweighed_bytes",
  garbage: "dump_garbage_bytes",
  limit: "dump_heap_limit_bytes",
};

export function parseRecorded(value: unknown, input: Input): RecordedDump {
  if (value === undefined) return { totals: {}, counters: [], lines: new Map(), memory: [] };
  if (!isRecord(value) || !isCount(value.version)) input.fail('"profpipe" has no version');
  if (value.version > 1) input.fail(`a later profpipe recorded it (version ${value.version})`);
  const { totals = {}, lines = {}, memory = [] } = value;
  if (!areReadings(memory)) input.fail('"memory" is damaged');
  if (!isRecord(totals)) input.fail('"totals" is not an object');
  if (!isRecord(lines) || !Object.values(lines).every(areTriples)) {
    input.fail('"lines" does not have triples of numbers');
  }
  const countOf = (given: unknown): number | undefined => (isCount(given) ? given : undefined);
  return {
    totals: {
      resident: countOf(totals.resident),
      heap: countOf(totals.heap),
      external: countOf(totals.external),
    },
    counters: Object.entries(COUNTERS).flatMap(([member, name]) => {
      const given = value[member];
      return isCount(given) || typeof given === "boolean" ? [[name, Number(given)] as const] : [];
    }),
    lines: new Map(Object.entries(lines as Record<string, number[]>)),
    memory,
  };
}

function areTriples(value: unknown): boolean {
  return isListOf(value, isCount) && value.length % 3 === 0;
}

/** The line in the source of a place in the code that ran, or 0 for the compiler's own code. */
export function originalLine(
  triples: readonly number[],
  { line, column }: { line: number; column: number },
): number {
  const before = partitionPoint(
    triples.length / 3,
    (i) => (triples[3 * i] - line || triples[3 * i + 1] - column) <= 0,
  );
  return before === 0 ? 0 : triples[3 * before - 1];
}
