import { type CaptureWriter, metrics, type Output } from "@profpipe/core";

/** The interning report's counters, in the order that it prints them. */
export const INTERNED: readonly string[] = [
  "undefined",
  "void",
  "null",
  "unreachable",
  "zero_byte",
];

export interface ProfileHeader {
  /** `CAllocator` or `ArenaAllocator`. */
  readonly kind: string;
  readonly name: string;
}

/** Begins the sections of one input, and finds a section for the interning counters. */
export class Profiles {
  readonly #out: Output;
  readonly #waiting = new Map<string, number>();
  #latest: CaptureWriter | undefined;

  constructor(out: Output) {
    this.#out = out;
  }

  /** Sections are separate because an arena's memory is counted again in the C allocator's. */
  begin({ kind, name }: ProfileHeader, ordered: boolean): CaptureWriter {
    const { liveBytes, liveCount, bytes, count } = metrics;
    this.#latest = this.#out.begin({
      name,
      detail: kind,
      metrics: [liveBytes, liveCount, bytes, count],
      separate: true,
      hasStacks: false,
      ordered,
    });
    this.settle();
    return this.#latest;
  }

  /** The 2019 layout has no header, and tells only what is live. */
  beginNameless(): CaptureWriter {
    this.#latest = this.#out.begin({
      name: "live memory",
      metrics: [metrics.bytes, metrics.count],
      separate: true,
      hasStacks: false,
    });
    return this.#latest;
  }

  /** The counters go to the next profile: the compiler prints them just before its last one. */
  interned(name: string, times: number): void {
    this.#waiting.set(`interned_${name}`, times);
  }

  /** Gives the counters that are still waiting to the latest profile. */
  settle(): void {
    if (this.#waiting.size === 0) return;
    const capture = this.#latest ?? this.beginNameless();
    for (const [name, times] of this.#waiting) capture.counter(name, times);
    this.#waiting.clear();
  }
}
