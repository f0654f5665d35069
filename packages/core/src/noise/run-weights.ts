import { ProfpipeError } from "../errors.js";
import {
  type Capture,
  type CaptureSource,
  capturesOf,
  type Origin,
  readOf,
  sectionName,
} from "../events/origin.js";
import { cached } from "../util/cached.js";
import { Column } from "../util/column.js";
import { PairIndex } from "../util/pair-index.js";
import { type Sparse, sparseLists } from "../util/sparse.js";

/** Two runs give an interval too, but one so wide that it lets nearly anything pass. */
const FEWEST_RUNS = 3;

/** The weight of each entry in each run. A run is one input of one `read`, or one live recording. */
export class RunWeights {
  /** The number of each run, by its source. */
  readonly #byRead = new Map<CaptureSource | undefined, Map<string, number>>();
  #count = 0;
  /** Pairs of an entry and a run, and the weight of each. */
  readonly #cells = new PairIndex();
  readonly #weights = new Column(Float64Array);

  numberOf(origin: Origin): number {
    const ofRead = cached(this.#byRead, readOf(origin), () => new Map<string, number>());
    return cached(ofRead, origin.source, () => this.#count++);
  }

  add(entry: number, run: number, weight: number): void {
    if (weight === 0) return;
    const cell = this.#cells.intern(entry, run);
    this.#weights.extend(cell + 1);
    this.#weights.data[cell] += weight;
  }

  /**
   * The source of every run that was read with these origins, and the weights of so many entries.
   * A run of which no event is left is 0 throughout.
   */
  all(origins: readonly Origin[], entries: number): { sources: string[]; byEntry: Sparse[] } {
    for (const { origin } of capturesOf(origins)) this.numberOf(origin);
    for (const read of this.#byRead.keys()) checkDistinct(read?.captures ?? []);
    const runs = [...this.#byRead.values()].flatMap((ofRead) => [...ofRead]);
    const sources = runs.map(([source]) => source);
    checkRates(origins);
    checkCount(sources);
    const positions = new Map(runs.map(([, number], position) => [number, position]));
    const cells = this.#cells;
    const byEntry = sparseLists(entries, (put) => {
      for (const [cell, weight] of this.#weights.view().entries())
        put(cells.first(cell), positions.get(cells.second(cell)) as number, weight);
    });
    return { sources, byEntry };
  }
}

function checkCount(sources: readonly string[]): void {
  if (sources.length >= FEWEST_RUNS) return;
  const found = ["none", "only this one", `only this one and ${sources[1]}`][sources.length];
  const reason = `it takes at least ${FEWEST_RUNS} runs to measure noise, and there is ${found}`;
  throw new ProfpipeError("usage", reason, {
    source: sources.at(0),
    hint: "Record 6 or more into a folder (profpipe record --runs 6), and name that folder.",
  });
}

/** It would count as one run of twice the weight. */
function checkDistinct(captures: readonly Capture[]): void {
  const seen = new Set<string>();
  for (const { origin } of captures) {
    const key = JSON.stringify([origin.source, sectionName(origin)]);
    if (seen.has(key)) {
      throw new ProfpipeError("usage", "this run is given twice", { source: origin.source });
    }
    seen.add(key);
  }
}

function checkRates([first, ...others]: readonly Origin[]): void {
  const rateOf = ({ sampleRate = 1 }: Origin): number => sampleRate;
  const other = others.find((origin) => rateOf(origin) !== rateOf(first));
  if (!other) return;
  const [a, b] = [first, other].map((origin) => `${origin.source} at ${rateOf(origin)}`);
  throw new ProfpipeError("incompatible", `the runs were sampled at different rates: ${a}, ${b}`, {
    hint: (spell) =>
      `Record them alike, or scale them up, by leaving out ${spell("estimate", false)}.`,
  });
}
