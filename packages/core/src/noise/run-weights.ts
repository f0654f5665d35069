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

/** Two runs give an interval too, but one so wide that it lets nearly anything pass. */
const FEWEST_RUNS = 3;

export interface RunColumn {
  readonly source: string;
  /** By entry, as far as the last one that this run has. */
  readonly weights: Column<Float64Array>;
}

/** The weight of each entry in each run. A run is one input of one `read`, or one live recording. */
export class RunWeights {
  readonly #byRead = new Map<CaptureSource | undefined, Map<string, RunColumn>>();

  of(origin: Origin): Column<Float64Array> {
    const { source } = origin;
    const ofRead = cached(this.#byRead, readOf(origin), () => new Map<string, RunColumn>());
    return cached(ofRead, source, () => ({ source, weights: new Column(Float64Array) })).weights;
  }

  /** Every run that was read with these origins. One of which no event is left is 0 throughout. */
  all(origins: readonly Origin[]): RunColumn[] {
    for (const { origin } of capturesOf(origins)) this.of(origin);
    for (const read of this.#byRead.keys()) checkDistinct(read?.captures ?? []);
    const runs = [...this.#byRead.values()].flatMap((ofRead) => [...ofRead.values()]);
    checkRates(origins);
    if (runs.length >= FEWEST_RUNS) return runs;
    const found = ["none", "only this one", `only this one and ${runs[1]?.source}`][runs.length];
    const reason = `it takes at least ${FEWEST_RUNS} runs to measure noise, and there is ${found}`;
    throw new ProfpipeError("usage", reason, {
      source: runs.at(0)?.source,
      hint: "Record 6 or more into a folder (profpipe record --runs 6), and name that folder.",
    });
  }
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
