import type { ProfpipeError, Warning } from "@profpipe/core";
import type { CaptureRow, Columns, Contents, TableName } from "./schema.js";
import type { Selection } from "./selection.js";

/** What a store can say of a capture even if it is damaged. */
export interface KnownCapture {
  readonly capture: bigint;
  readonly day: string;
  readonly time?: number;
  readonly name?: string;
}

export interface UpkeepOptions {
  /** Told of what is removed, and of what is kept because it may be another's. */
  readonly onNote?: (note: Warning) => void;
}

export interface CompactOptions extends UpkeepOptions {
  /** Gives up the captures of damaged files, and removes what is left of them. */
  readonly dropDamaged?: boolean;
  /** Told of each damaged file that is kept. Without it, the first is thrown at the end. */
  readonly onDamage?: (error: ProfpipeError) => void;
}

/** Where a store's tables are. Its methods throw a `ProfpipeError` that names the store. */
export interface Backend {
  /** For messages, so it has no secret. */
  readonly name: string;
  /** Makes the tables, unless they are there. */
  create(): Promise<void>;
  /** Those of these capture ids that it has whole, so that adding a damaged one again mends it. */
  stored(ids: readonly bigint[]): Promise<Set<bigint>>;
  /** Those that it has, whole or not. Only a back end whose `captures` fails on damage needs it. */
  known?(ids: readonly bigint[]): Promise<KnownCapture[]>;
  /**
   * Writes captures of one day, table by table.
   *
   * @param attempt - Gives the rows with new loads at each call. No load may be sent twice.
   */
  write(day: string, attempt: () => Record<TableName, Columns>): Promise<void>;
  /** The selected captures. It may give others too, and several loads of one. */
  captures(selection: Selection): Promise<CaptureRow[]>;
  /**
   * Sums the samples of each group by stack. A sum's ordinal is the lowest of its rows', each
   * raised by 2^32 times its capture's index in the group. Missing rows are an error.
   *
   * @param known - Stacks that need not be in the result.
   */
  read(
    groups: readonly (readonly CaptureRow[])[],
    known: ReadonlyMap<bigint, unknown>,
  ): Promise<Contents>;
  /** Why what it reads may lack captures, if it may. */
  doubt?(): Promise<string | undefined>;
  /** Merges small files, if it has files. It gives how many segments went, and how many came. */
  compact?(options?: CompactOptions): Promise<{ removed: number; written: number }>;
  /** Deletes the days before this one, and gives each from which anything was removed. */
  prune(day: string, options?: UpkeepOptions): Promise<string[]>;
  close?(): Promise<void>;
}

/** Each capture's own samples with all their stacks, as it takes to write them again. */
export function readWhole(backend: Backend, captures: readonly CaptureRow[]): Promise<Contents> {
  return backend.read(
    captures.map((capture) => [capture]),
    new Map(),
  );
}
