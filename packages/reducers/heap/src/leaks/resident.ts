// Holds the growth of the heap's objects against that of the process's resident memory.
import { formatValue } from "@profpipe/core";
import { OUTSIDE_HEAP } from "@profpipe/core/internal";
import type { DumpFacts } from "../dump-facts.js";
import type { Outline } from "./survey.js";
import { change } from "./suspects.js";

/** The process's resident memory, in bytes. */
export interface ResidentGrowth {
  /** In the first dump and in the last, and the difference. */
  readonly before: number;
  readonly after: number;
  readonly delta: number;
  /** How much of `delta` the holders explain. */
  readonly explained: number;
  /** How much of it lies outside the heap, and belongs to none of its objects. */
  readonly outside: number;
  /** What the dumps themselves have left resident. The other figures are without it. */
  readonly overhead: number;
}

/** Much growth that no holder has. */
export interface Rest {
  readonly name: string;
  /** By dump. */
  readonly bytes: readonly number[];
}

export interface Reconciliation {
  readonly resident?: ResidentGrowth;
  readonly rests: readonly Rest[];
  readonly notes: readonly string[];
}

/** Less growth that no holder has is noise: so many bytes, or this share of the heap. */
const NOISE_BYTES = 16 * 2 ** 20;
const NOISE_SHARE = 0.1;
/** Compilers keep up to so many bytes outside the heap for each of code in it, and so many in all. */
const COMPILER_FACTOR = 12;
const COMPILER_BYTES = 48 * 2 ** 20;
/** Holders that grew by less than this share of the heap read as an all-clear. */
const SLIGHT = 0.05;

const NO_HOLDER = "(in the heap, with no holder)";

const size = (bytes: number): string => formatValue(bytes, "bytes");

/**
 * @param growth - The bytes by which the listed holders grew.
 * @param machinery - Those by which the runtime's own objects grew, such as compiled code.
 */
export function reconcile(
  dumps: readonly Outline[],
  growth: number,
  machinery: number,
): Reconciliation {
  const reachable = dumps.map((dump) => dump.reachable);
  const facts = dumps.flatMap((dump) => (dump.facts?.resident === undefined ? [] : [dump.facts]));
  if (facts.length < dumps.length) {
    const unseen = "Memory outside the heap was not seen: the dumps do not state resident memory.";
    return { rests: [], notes: growth <= reachable[0] * SLIGHT ? [unseen] : [] };
  }

  const resident = facts.map((each) => each.resident ?? 0);
  const heap = facts.map((each, dump) => each.heap ?? reachable[dump]);
  // Objects also have bytes outside the heap, as Buffers do, and the heap has room between objects.
  // What either gives up may stay resident, and is no growth.
  const inObjects = reachable.map((bytes) => Math.max(0, bytes - reachable[0]));
  const inHeap = heap.map((bytes, dump) => Math.max(inObjects[dump], bytes - heap[0]));
  const firstInHeap = Math.max(heap[0], reachable[0]);
  const outside = resident.map((bytes, dump) => Math.max(0, bytes - firstInHeap - inHeap[dump]));
  const unheld = inHeap.map((bytes, dump) => firstInHeap - reachable[0] + bytes - inObjects[dump]);

  const last = facts[facts.length - 1];
  const delta = change(resident);
  const large = Math.max(NOISE_BYTES, heap[heap.length - 1] * NOISE_SHARE);
  const warmUp = Math.min(machinery * COMPILER_FACTOR, COMPILER_BYTES);
  const rests: Rest[] = [];
  const explained = Math.max(0, Math.min(growth, delta));
  const notes = [headline(resident[0], delta, explained)];
  if (Math.min(change(unheld), delta) >= large) {
    rests.push({ name: NO_HOLDER, bytes: unheld });
    notes.push(`${NO_HOLDER} is room that the collector keeps, or objects that a dump leaves out.`);
  }
  // Memory that a dump has freed stays resident, and a leak may take it without a trace.
  const hasShrunk = change(heap) <= -heap[0] * NOISE_SHARE;
  const blind = last.overhead - (hasShrunk ? 0 : facts[0].overhead);
  if (change(outside) >= large + warmUp) {
    const name = outsideName(last);
    rests.push({ name, bytes: outside });
    notes.push(
      `${name} is in no dump: native code may leak it, or the allocator keep what was freed. A native profiler, such as heaptrack, shows who allocates it.`,
    );
  } else if (change(outside) >= large) {
    notes.push(
      `${size(change(outside))} of it is native memory, as much as compiling can take. A longer recording would tell that from a leak.`,
    );
  } else if (blind >= large) {
    notes.push(
      `The dumps themselves kept ${size(blind)} resident. That is left out, and could hide as much growth outside the heap.`,
    );
  }
  const [before, after] = [resident[0], resident[0] + delta];
  const { overhead } = last;
  const beyond = Math.max(0, change(outside));
  return { resident: { before, after, delta, explained, outside: beyond, overhead }, rests, notes };
}

function headline(before: number, delta: number, explained: number): string {
  if (delta <= 0) return `Resident memory did not grow from ${size(before)}.`;
  const share = formatValue(explained / delta, "ratio");
  return `Resident memory grew by ${size(delta)} to ${size(before + delta)}; holders explain ${size(explained)} (${share}) of that.`;
}

/** Only V8 states external memory. */
function outsideName({ external, hasThreads }: DumpFacts): string {
  if (hasThreads) return "(other threads, or outside the JavaScript heap)";
  return external === undefined ? "(outside the heap)" : OUTSIDE_HEAP;
}
