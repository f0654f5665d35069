import { type Allocation, NONE, type Origin, sectionName } from "@profpipe/core";

export type FaultKind = "unknown-type" | "size-mismatch" | "over-free";

/** A contradiction among the events of one type. */
export interface Fault {
  readonly kind: FaultKind;
  readonly reason: string;
  readonly source: string;
}

/** What is live of one type, in one input. */
interface Account {
  readonly type: string;
  readonly origin: Origin;
  /** As first stated; `undefined` unless every allocation has called the size fixed. */
  bytesEach: number | undefined;
  readonly allocated: { count: number; bytes: number };
  readonly freed: { count: number; bytes: number };
  /** Each kind is told once. */
  readonly told: FaultKind[];
}

/** Scaled events have fractions, whose sums are not exact. */
const TOLERANCE = 1e-9;

/**
 * Checks that frees match allocations, and finds the peak. Events in order are checked as they
 * come. Of the others only the sums can be, since a free may be listed before its allocation.
 */
export class Audit {
  readonly #onFault: (fault: Fault) => void;
  readonly #bySource = new Map<string, Map<string | undefined, Account>>();
  #accounts = new Map<string | undefined, Account>();
  #origin: Origin | undefined;
  #thread: string | number | undefined;
  /** Order is promised only within one capture, and usually only within one of its threads. */
  #isInOrder = true;
  #live = 0;
  #peak = 0;

  constructor(onFault: (fault: Fault) => void) {
    this.#onFault = onFault;
  }

  get peak(): number | null {
    return this.#origin && this.#isInOrder ? this.#peak : null;
  }

  add(event: Allocation): void {
    if (event.origin !== this.#origin) this.#meet(event);
    if (event.labels.thread !== this.#thread && !event.origin.pairedFrees) this.#isInOrder = false;
    const account = this.#accountOf(event);
    const isFree = event.action === "free";
    const side = isFree ? account.freed : account.allocated;
    side.count += event.count;
    side.bytes += event.bytes;
    this.#live += isFree ? -event.bytes : event.bytes;
    if (this.#live > this.#peak) this.#peak = this.#live;

    if (event.bytesEach !== account.bytesEach) this.#checkSize(account, event);
    if (isFree && this.#isInOrder) this.#checkBalance(account);
  }

  finish(): void {
    for (const accounts of this.#bySource.values()) {
      for (const account of accounts.values()) this.#checkBalance(account);
    }
  }

  #meet({ origin, labels }: Allocation): void {
    this.#isInOrder &&= origin.ordered && this.#origin === undefined;
    this.#origin = origin;
    this.#thread = labels.thread;
    // A type may well have another size in another build, so inputs are checked apart.
    this.#accounts = this.#bySource.get(origin.source) ?? new Map<string | undefined, Account>();
    this.#bySource.set(origin.source, this.#accounts);
  }

  #accountOf({ type, origin, bytesEach }: Allocation): Account {
    let account = this.#accounts.get(type);
    if (account) return account;
    const [allocated, freed] = [0, 1].map(() => ({ count: 0, bytes: 0 }));
    account = { type: type ?? NONE, origin, bytesEach, allocated, freed, told: [] };
    this.#accounts.set(type, account);
    return account;
  }

  #checkSize(account: Account, { action, bytesEach, bytes, count }: Allocation): void {
    if (action === "allocate" && bytesEach === undefined) account.bytesEach = undefined;
    if (account.bytesEach === undefined) return;
    const size = bytesEach ?? bytes / count;
    if (count === 0 || !(exceeds(size, account.bytesEach) || exceeds(account.bytesEach, size))) {
      return;
    }
    const verb = action === "free" ? "freed" : "allocated";
    const story = `has ${account.bytesEach} bytes each, but is ${verb} with ${size}`;
    this.#tell(account, "size-mismatch", story);
  }

  #checkBalance(account: Account): void {
    const { allocated, freed, told } = account;
    const hasMoreObjects = exceeds(freed.count, allocated.count);
    if (!hasMoreObjects && !exceeds(freed.bytes, allocated.bytes)) return;
    // Whatever follows a first fault is likely to be its echo.
    if (told.length > 0) return;
    if (allocated.count === 0 && allocated.bytes === 0) {
      this.#tell(account, "unknown-type", "is freed but was never allocated");
      return;
    }
    const figures = hasMoreObjects
      ? `${freed.count} objects freed, ${allocated.count} allocated`
      : `${freed.bytes} bytes freed, ${allocated.bytes} allocated`;
    this.#tell(account, "over-free", `has more freed than is live: ${figures}`);
  }

  #tell({ type, origin, told }: Account, kind: FaultKind, story: string): void {
    if (told.includes(kind)) return;
    told.push(kind);
    const section = origin.separate ? ` in "${sectionName(origin)}"` : "";
    this.#onFault({ kind, reason: `the type "${type}"${section} ${story}`, source: origin.source });
  }
}

/** Exact for whole numbers. */
function exceeds(a: number, b: number): boolean {
  return a > b && (a - b > a * TOLERANCE || (Number.isInteger(a) && Number.isInteger(b)));
}
