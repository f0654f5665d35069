import { formatValue, ProfpipeError, type Spell } from "@profpipe/core";
import type { LeaksReport, ThreadReport } from "./leak-series.js";

const size = (bytes: number): string => formatValue(bytes, "bytes");

/** The young generation doubles as a program runs, and its garbage with it. */
const GARBAGE_GROWTH = 2;
const SEE_THE_END = "end the work with process.exit()";

/** Judges every thread. What the dumps do not show cannot pass, and is an error. */
export function withVerdict(
  worst: LeaksReport,
  threads: readonly ThreadReport[],
  max: number,
  spell: Spell,
): LeaksReport {
  const tables = threads.flatMap(({ table }) => table ?? []);
  const failure = failureOf(tables, max);
  for (const { folder, table } of failure ? [] : threads) {
    const doubt = doubtOf(table, max);
    if (!doubt) continue;
    const reason = `these dumps cannot rule out a leak, so ${spell("max")} cannot pass`;
    throw new ProfpipeError("usage", reason, { source: folder || undefined, hint: doubt });
  }
  if (!failure && tables.every(({ before, after }) => before + after === 0))
    throw new ProfpipeError("usage", `the filters match no object, so ${spell("max")} cannot pass`);
  const verdict = failure ? `FAILED: ${failure}.` : passOf(tables, max);
  return { ...worst, passed: !failure, notes: [verdict, ...(worst.notes ?? [])] };
}

function passOf(tables: readonly LeaksReport[], max: number): string {
  const most = Math.max(0, ...tables.map(({ lastMoments }) => lastMoments?.bytes ?? 0));
  const passed = `Passed: no holder grew by more than ${size(max)}`;
  return most === 0
    ? `${passed}.`
    : `${passed} up to the program's last moments. Those left ${size(most)}, which is like its usual garbage. To see them too, ${SEE_THE_END}.`;
}

function failureOf(tables: readonly LeaksReport[], max: number): string | undefined {
  if (tables.some(({ outOfMemory }) => outOfMemory)) return "memory ran out";
  const most = tables
    .filter((table) => !mayBeLeftByPeak(table, max))
    .reduce<LeaksReport | undefined>(
      (a, b) => (b.largest > (a?.largest ?? max) ? b : a),
      undefined,
    );
  if (!most) return undefined;
  const holder = most.rows.find(({ bytes }) => bytes === most.largest)?.path ?? "a holder";
  return `${holder} grew by ${size(most.largest)}, and the limit is ${size(max)}`;
}

function doubtOf(table: LeaksReport | undefined, max: number): string | undefined {
  if (!table || table.inconclusive || table.captures?.some(({ partial }) => partial))
    return "Each thread needs two whole dumps from before its end. Dump more often or, for a helper that ends soon, name the other threads' dumps.";
  if (mayBeLeftByPeak(table, max))
    return `Resident memory grew by ${size(table.largest)} that no holder has. The allocator may have kept that from the peak.`;
  const { unseen = 0, largest, lastMoments: { bytes = 0, garbage = 0 } = {} } = table;
  if (unseen > 0 && unseen + largest > max)
    return `The heap grew by at least ${size(unseen)} more, which the program let go of as it ended. Dump more often, or ${SEE_THE_END}.`;
  const unusual = bytes - GARBAGE_GROWTH * garbage;
  return unusual > 0 && unusual + unseen + largest > max
    ? `In its last moments the program took ${size(bytes)}, more than its usual garbage, and let go of that as it ended. To see if it was a leak, ${SEE_THE_END}.`
    : undefined;
}

/** True if only resident memory is over the limit, and by no more than a peak that passed. */
function mayBeLeftByPeak({ largest, rests, rows, peak }: LeaksReport, max: number): boolean {
  const isRest = largest > max && rests.some(({ weight }) => weight === largest);
  const hasHolder = rows.some(({ rest, bytes }) => !rest && bytes > max);
  return isRest && !hasHolder && largest <= (peak?.bytes ?? 0);
}
