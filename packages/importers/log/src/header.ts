import { type Input, metrics, type OriginInit } from "@profpipe/core";

export const MAGIC = "profpipe-log";
/** Raise it with any change that an older reader would get wrong. See docs/reference/interchange.md. */
const VERSION = 2;

const HEADER = new RegExp(`^${MAGIC} ([1-${VERSION}]) (?:exact|(cpu|sampled) (\\d{1,15}))$`);

export interface Header {
  readonly version: number;
  readonly origin: OriginInit;
  /** The letters that begin the events of this kind of log. */
  readonly events: readonly string[];
}

export function parseHeader(line: string, input: Input): Header {
  const words = line.split(/\s+/);
  if (Number(words[1]) > VERSION) {
    const reason = `this log has version ${words[1]}, and only those up to ${VERSION} can be read`;
    input.fail(reason, { hint: "Upgrade profpipe, or use the recorder of this release." });
  }
  const [, version, kind, distance] =
    HEADER.exec(words.join(" ")) ??
    input.fail(`expected "${MAGIC} ${VERSION}" and then "cpu PERIOD", "sampled BYTES" or "exact"`);
  return { version: Number(version), ...describe(kind, Number(distance)) };
}

function describe(kind: string, value: number): Omit<Header, "version"> {
  const period = (unit: string): OriginInit["period"] => (value > 0 ? { value, unit } : undefined);
  const { time, samples, bytes, count, liveBytes, liveCount } = metrics;

  switch (kind) {
    case "cpu":
      return {
        events: ["c"],
        origin: {
          metrics: [time, samples],
          period: period("nanoseconds"),
          breakdowns: ["thread", "state"],
          ordered: true,
        },
      };
    case "sampled":
      return {
        events: ["a"],
        origin: {
          metrics: [bytes, count],
          breakdowns: ["thread"],
          // A sample for every byte is every allocation.
          ...(value === 1 ? { conclusive: true } : { period: period("bytes"), estimated: true }),
        },
      };
    default:
      return {
        events: ["a", "d"],
        origin: {
          metrics: [liveBytes, liveCount, bytes, count],
          breakdowns: ["thread"],
          ordered: true,
          conclusive: true,
          pairedFrees: true,
        },
      };
  }
}
