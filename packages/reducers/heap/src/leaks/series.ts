import { type CaptureSource, type Origin, type ProfileEvent, ProfpipeError } from "@profpipe/core";
import { factsOfDump } from "../dump-facts.js";
import { Selection } from "../selection.js";
import { Census } from "./census.js";
import { type Outline, outlineOf, survey, type Survey } from "./survey.js";

/** Dumps to compare: the groups of each, and the last one in full. */
export interface Span {
  readonly dumps: readonly Outline[];
  readonly last: Survey;
}

/** Takes heaps one after the other, and keeps no more of the earlier ones than their path groups. */
export class Series {
  readonly origins: Origin[] = [];
  /** Of the first dump, if its ids are stable. */
  census: Census | undefined;
  readonly #earlier: Outline[] = [];
  #current: Selection = new Selection();
  /** The dump before the current one, if that may be taken at exit. */
  #previous: Survey | undefined;

  add(event: ProfileEvent): void {
    if (event.origin !== this.#current.origin) this.#begin(event.origin);
    this.#current.add(event);
  }

  /** All the dumps and, if the last was taken at exit and is smaller, the two or more before it. */
  finish(from: CaptureSource | undefined): { whole: Span; beforeExit?: Span } {
    const last = survey(this.#current);
    const seen = this.origins.length > 0 ? [...this.#earlier, outlineOf(last)] : [];
    const dumps = from && from.captures.length > seen.length ? this.#withGaps(seen, from) : seen;
    if (dumps.length < 2) {
      throw new ProfpipeError("usage", "finding leaks takes two or more heap dumps", {
        hint: "Dump the heap, repeat what seems to leak, and dump it again; give the oldest first.",
      });
    }
    const [previous, final] = dumps.slice(-2);
    const wasFreedAtExit =
      dumps === seen && dumps.length > 2 && final.reachable < previous.reachable;
    const beforeExit =
      wasFreedAtExit && this.#previous
        ? { dumps: dumps.slice(0, -1), last: this.#previous }
        : undefined;
    return { whole: { dumps, last }, beforeExit };
  }

  /** A dump whose objects were all filtered out is still one of the series. */
  #withGaps(seen: readonly Outline[], from: CaptureSource): Outline[] {
    let next = 0;
    return from.captures.map(({ origin }) =>
      origin.source === this.origins[next]?.source
        ? seen[next++]
        : outlineOf(survey(new Selection())),
    );
  }

  #begin(origin: Origin): void {
    const [first = origin] = this.origins;
    if (this.origins.includes(origin)) {
      throw new ProfpipeError("usage", "the objects of several heaps are interleaved", {
        hint: "Give read() all the files, or join them with concat rather than merge.",
      });
    }
    if (first.format !== origin.format) {
      const names = `${origin.source} (${origin.format}) with ${first.source} (${first.format})`;
      throw new ProfpipeError("incompatible", `cannot compare ${names}`, {
        hint: "Give heap dumps of one program.",
      });
    }
    if (this.origins.length > 0) {
      const finished = survey(this.#current);
      this.#earlier.push(outlineOf(finished));
      if (first.stableIds) this.census ??= new Census(finished.heap);
      this.#previous = factsOfDump(origin).atExit ? finished : undefined;
    }
    this.origins.push(origin);
    this.#current = new Selection();
  }
}
