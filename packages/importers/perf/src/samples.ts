import { Column, PairIndex } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import { framesOfCall, type Site, Sources } from "./frames.js";
import { type Call, type Header, parseWho, type Who } from "./lines.js";

export const EMPTY_PATH = -1;

/** The usual `kernel.perf_event_max_stack`. perf drops the outer calls of a deeper stack. */
const DEEPEST = 127;

/** All samples, in columns: the metrics are known only at the end, when every event type has been seen. */
export class Samples {
  /** The distinct frames. */
  readonly sites: Site[] = [];
  readonly sources: Sources = new Sources();
  /** Stacks, as pairs of a parent path and a site. A parent's number is below its children's. */
  readonly paths: PairIndex = new PairIndex();
  /** The paths that have lost their outer calls. */
  readonly cutPaths: Set<number> = new Set();
  readonly threads: Who[] = [];
  /** The number of each event type, by its name. */
  readonly events: Map<string, number> = new Map();
  readonly pathOf: Column<Int32Array> = new Column(Int32Array);
  readonly threadOf: Column<Uint32Array> = new Column(Uint32Array);
  readonly eventOf: Column<Uint32Array> = new Column(Uint32Array);
  /** NaN where the file gives none. Times are nanoseconds from the whole second of the first. */
  readonly periods: Column<Float64Array> = new Column(Float64Array);
  readonly times: Column<Float64Array> = new Column(Float64Array);
  readonly #siteNumbers = new Map<string, number>();
  readonly #threadNumbers = new Map<string, number>();
  #firstSecond = NaN;

  get length(): number {
    return this.pathOf.length;
  }

  /** @param calls - Innermost first. */
  add({ who, event, period, seconds, nanoseconds }: Header, calls: readonly Call[]): void {
    let path = EMPTY_PATH;
    for (let i = calls.length - 1; i >= 0; i--) {
      const sites = (calls[i].sites ??= this.#sitesOf(calls, i));
      for (const site of sites) path = this.paths.intern(path, site);
    }
    if (calls.length >= DEEPEST && isCut(calls)) this.cutPaths.add(path);
    if (Number.isNaN(this.#firstSecond)) this.#firstSecond = seconds;
    this.pathOf.push(path);
    this.threadOf.push(
      numberOf(this.#threadNumbers, who, (text) => this.threads.push(parseWho(text)) - 1),
    );
    this.eventOf.push(numberOf(this.events, event, () => this.events.size));
    this.periods.push(period);
    this.times.push((seconds - this.#firstSecond) * 1e9 + nanoseconds);
  }

  #sitesOf(calls: readonly Call[], index: number): number[] {
    // An inlined call is in the program of the function that it is part of.
    let outer = index;
    while (calls[outer].inlined && calls[outer + 1]?.address === calls[index].address) outer++;
    return framesOfCall(calls[index], calls[outer].dso ?? "").map((site) => {
      this.sources.note(site, calls[index]);
      return cached(this.#siteNumbers, JSON.stringify(site), () => this.sites.push(site) - 1);
    });
  }
}

/** Inlined calls do not count towards the limit, and a longer stack shows that it was raised. */
function isCut(calls: readonly Call[]): boolean {
  return calls.filter(({ inlined }) => !inlined).length === DEEPEST;
}

function numberOf(
  numbers: Map<string, number>,
  text: string,
  add: (text: string) => number,
): number {
  return numbers.get(text) ?? cached(numbers, structuredClone(text), add);
}
