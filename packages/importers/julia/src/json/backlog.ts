import { type Labels, PairIndex } from "@profpipe/core";
import type { EmitRecord, ProfileRecord } from "../profile.js";

/** The records of one stack, type and set of labels. */
interface Tally {
  latest: ProfileRecord;
  count: number;
  bytes: number;
  readonly firstPosition: number;
  lastPosition: number;
}

/**
 * Holds records that cannot be emitted yet, because the rate that belongs in their origin may
 * still follow. Like records are added up, so memory follows the distinct stacks.
 */
export class Backlog {
  readonly #ids = new Map<Labels | string | undefined, number>();
  readonly #typedLabels = new PairIndex();
  readonly #index = new PairIndex();
  readonly #tallies: Tally[] = [];
  #position = 0;

  add(record: ProfileRecord): void {
    const rest = this.#typedLabels.intern(this.#idOf(record.type), this.#idOf(record.labels));
    const index = this.#index.intern(record.stack?.id ?? -1, rest);
    const position = this.#position++;
    const tally = (this.#tallies[index] ??= {
      latest: record,
      count: 0,
      bytes: 0,
      firstPosition: position,
      lastPosition: position,
    });
    tally.latest = record;
    tally.count++;
    tally.bytes += record.bytes;
    tally.lastPosition = position;
  }

  /**
   * Reports name merged frames after the first or the last one met. So each tally's last record
   * keeps its place in the order, and the others go where the first one was.
   */
  flush(emit: EmitRecord): void {
    const tallies = this.#tallies;
    let next = 0;
    for (const tally of tallies.toSorted((a, b) => a.lastPosition - b.lastPosition)) {
      for (; next < tallies.length && tallies[next].firstPosition <= tally.lastPosition; next++) {
        const { latest, count, bytes } = tallies[next];
        if (count > 1) emit({ ...latest, bytes: bytes - latest.bytes }, count - 1);
      }
      emit(tally.latest, 1);
    }
  }

  #idOf(key: Labels | string | undefined): number {
    let id = this.#ids.get(key);
    if (id === undefined) this.#ids.set(key, (id = this.#ids.size));
    return id;
  }
}
