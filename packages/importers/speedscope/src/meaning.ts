import { type Input, type Metric, metrics } from "@profpipe/core";
import type { Profile, SpeedscopeFile } from "./read-file.js";

/** What a profile's weights stand for. */
export interface Meaning {
  readonly metric: Metric;
  /** What to multiply a weight by. */
  readonly factor: number;
  readonly ordered: boolean;
  readonly thread: string | number | undefined;
}

const VERSION = 1;

const UNITS = new Map<unknown, [Metric, factor: number]>([
  ["none", [metrics.samples, 1]],
  ["bytes", [metrics.bytes, 1]],
  ["nanoseconds", [metrics.time, 1]],
  ["microseconds", [metrics.time, 1e3]],
  ["milliseconds", [metrics.time, 1e6]],
  ["seconds", [metrics.time, 1e9]],
]);

/** One for each profile of the file. */
export function meaningsOf({ profiles, isPartial }: SpeedscopeFile, input: Input): Meaning[] {
  const uses = new Map<string, number>();
  return profiles.map((profile) => {
    const own = ownMeaning(profile, input);
    if (own) return own;

    const { facts, number } = profile;
    const known = UNITS.get(facts.get("unit") ?? (isPartial ? "none" : undefined));
    if (!known) {
      input.fail(`the "unit" of profile ${number} must be one of ${[...UNITS.keys()].join(", ")}`);
    }
    const given = facts.get("name");
    const name = typeof given === "string" && given !== "" ? given : `profile ${number}`;
    const use = (uses.get(name) ?? 0) + 1;
    uses.set(name, use);
    const thread = use === 1 ? name : `${name}#${use}`;
    return { metric: known[0], factor: known[1], ordered: true, thread };
  });
}

/** profpipe's exporter notes what the format cannot say. */
function ownMeaning({ facts }: Profile, input: Input): Meaning | undefined {
  const note = Object(facts.get("profpipe")) as Record<string, unknown>;
  const { version, metric, unit, negative, ordered, thread } = note;
  if (typeof version === "number" && version > VERSION) {
    input.fail(`a newer profpipe wrote this file (version ${version} of its notes)`, {
      hint: "Upgrade profpipe to read it.",
    });
  }
  if (typeof metric !== "string" || typeof unit !== "string") return undefined;
  return {
    metric: { name: metric, unit },
    factor: negative === true ? -1 : 1,
    ordered: ordered === true,
    thread: typeof thread === "string" || typeof thread === "number" ? thread : undefined,
  };
}
