import {
  type Accumulator,
  type Allocation,
  bySection,
  type CaptureSource,
  createReducer,
  groupingOf,
  type GroupKey,
  type HeapObject,
  type Origin,
  type ProfileEvent,
  ProfpipeError,
  type Reducer,
  type ReducerOptions,
  sortReport,
  type Warning,
  type Wording,
} from "@profpipe/core";
import { Audit, type Fault } from "./audit.js";
import { Lives } from "./lives.js";
import { Rows } from "./rows.js";
import { describe, hasMetric, type Ledger, type LedgerTable } from "./table.js";

export interface LedgerOptions extends ReducerOptions {
  /**
   * What makes a row, instead of the type: labels, and a frame key for the innermost frame. A
   * free counts under its own stack, so a row can then have less than nothing remaining.
   */
  readonly by?: GroupKey | readonly GroupKey[];
  /** Turns a free that matches no allocation from an error into a warning. It still counts. */
  readonly lenient?: boolean;
  /** Called once per type and fault, with the code `unknown-type`, `size-mismatch` or `over-free`. */
  readonly onWarning?: (warning: Warning) => void;
}

/**
 * Allocated, freed and remaining calls, objects and bytes per type, with totals and the peak. A
 * free of an unknown type, with another size, or of more than is live is an `inconsistent` error.
 * Heap objects count as allocated, and samples are passed over.
 *
 * @example
 * ```ts
 * const events = read("report.txt", zig());
 * await write(events.pipe(ledger()), text(), process.stdout);
 * ```
 */
export function ledger(options: LedgerOptions = {}): Reducer<Ledger> {
  return bySection((from) => createReducer(() => new Bookkeeper(options, from)), options);
}

/** Keeps the ledger of one section. */
class Bookkeeper implements Accumulator<LedgerTable> {
  readonly #options: LedgerOptions;
  readonly #from: CaptureSource | undefined;
  readonly #keys: readonly GroupKey[];
  readonly #rows: Rows;
  readonly #audit = new Audit((fault) => this.#onFault(fault));
  readonly #lives = new Lives();
  readonly #origins = new Set<Origin>();
  readonly #faults: string[] = [];
  #origin: Origin | undefined;

  constructor(options: LedgerOptions, from: CaptureSource | undefined) {
    this.#options = options;
    this.#from = from;
    this.#keys = [options.by ?? []].flat();
    this.#rows = new Rows(this.#keys.length > 0 ? groupingOf(this.#keys) : undefined);
  }

  add(event: ProfileEvent): void {
    if (event.origin !== this.#origin) this.#origins.add((this.#origin = event.origin));
    if (event.kind === "sample") return;
    const allocation = event.kind === "allocation" ? event : allocationOf(event);
    const { action, count, bytes, calls } = allocation;
    if (action === "free" && count === 0 && bytes === 0 && !calls) return;
    this.#audit.add(allocation);
    const { pairedFrees, ordered } = event.origin;
    this.#rows.add(allocation, pairedFrees && ordered ? this.#lives.add(allocation) : undefined);
  }

  report(): LedgerTable {
    this.#audit.finish();
    const captures = this.#from?.captures;
    const origins = [...this.#origins];
    const stated = origins.length > 0 ? origins : (captures ?? []).map(({ origin }) => origin);
    const rows = this.#rows.rows();
    if (rows.length === 0 && origins.length > 0) throw onlySamples(origins[0]);

    const totals = this.#rows.totals();
    // Without frees the peak would only be the total again.
    const hasFrees = hasMetric(stated, "live_bytes") || totals.freed.count > 0;
    const body = { rows, totals, peak: hasFrees ? this.#audit.peak : null };
    const nameTitle = this.#keys.join(", ") || (this.#rows.hasSites ? "allocated in" : "type");
    const { notes = [], ...view } = describe(body, stated, nameTitle);
    const related = this.#lives.tables();
    const table: LedgerTable = {
      kind: "table",
      name: stated.length === 1 && stated[0].name !== stated[0].source ? stated[0].name : "",
      origins,
      ...(captures && { captures }),
      ...view,
      notes: [...notes, ...this.#faults],
      ...body,
      ...(related.length > 0 && { related }),
    };
    // Most lines leave nothing behind, and their names would be a poor order for them.
    const ties = stated.some(({ pairedFrees }) => pairedFrees)
      ? ["allocated.bytes", "name"]
      : ["name"];
    return sortReport(table, { by: ["remaining.bytes", "remaining.count", ...ties] });
  }

  #onFault({ kind, reason, source }: Fault): void {
    const { lenient, onWarning } = this.#options;
    if (!lenient) {
      const hint: Wording = (spell) =>
        `To count it all the same, with a warning, be lenient (${spell("lenient")}).`;
      throw new ProfpipeError("inconsistent", reason, { source, hint });
    }
    this.#faults.push(`Inconsistent: ${reason}.`);
    onWarning?.({ code: kind, message: reason, source });
  }
}

function allocationOf({ origin, stack, labels, type, count, bytes }: HeapObject): Allocation {
  return {
    kind: "allocation",
    origin,
    stack,
    labels,
    action: "allocate",
    type,
    count,
    bytes,
    bytesEach: undefined,
    calls: undefined,
  };
}

function onlySamples({ source, format }: Origin): ProfpipeError {
  const reason = `a ledger needs allocations, and this ${format} capture has only samples`;
  return new ProfpipeError("usage", reason, { source, hint: "Use top, or flat(), for samples." });
}
