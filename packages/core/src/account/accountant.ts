import type { ProfileEvent } from "../events/event.js";
import { isIdle } from "../events/idle.js";
import { valueOf } from "../events/metrics.js";
import {
  type Capture,
  capturesOf,
  type Metric,
  type Origin,
  readOf,
  sectionName,
} from "../events/origin.js";
import { cached } from "../util/cached.js";
import { type Account, accountOf } from "./account.js";

/** Adds up the busy weight that reaches a reducer, to tell what the operators did to each capture. */
export class Accountant {
  readonly #kept = new Map<Origin, { weight: number }>();
  #current = { weight: 0 };
  #metric = "";

  switchOrigin(origin: Origin, metric: Metric): void {
    this.#metric = metric.name;
    this.#current = cached(this.#kept, origin, () => ({ weight: 0 }));
  }

  add(event: ProfileEvent): void {
    if (event.kind === "heap-object" || (event.kind === "sample" && isIdle(event))) return;
    this.#current.weight += valueOf(event, this.#metric);
  }

  /** @param given - The captures that the reducer was told of. */
  accounts(metric: Metric, given: readonly Capture[] | undefined): Account[] {
    const origins = [...this.#kept.keys()];
    const byCapture = new Map<string, Origin[]>();
    for (const origin of origins) cached(byCapture, keyOf(origin), () => []).push(origin);
    const sections = new Set(origins.map(sectionOf));
    const isOfSection = ({ origin }: Capture): boolean =>
      sections.size === 0 || sections.has(sectionOf(origin));

    return (given ?? capturesOf(origins)).filter(isOfSection).map((capture) => {
      const { origin } = capture;
      const own = (byCapture.get(keyOf(origin)) ?? []).filter(
        (each) => readOf(each) === readOf(origin),
      );
      const kept = own.reduce((sum, each) => sum + (this.#kept.get(each)?.weight ?? 0), 0);
      // One of which no event is left is taken to be scaled as the others are.
      const shown = own.at(0) ?? origins.at(0) ?? { ...origin, sampleRate: undefined };
      return accountOf(capture, metric, shown, kept);
    });
  }
}

function sectionOf(origin: Origin): string | undefined {
  return origin.separate ? sectionName(origin) : undefined;
}

function keyOf({ source, name, ordinal }: Origin): string {
  return JSON.stringify([source, name, ordinal]);
}
