import { type Exporter, printable, type Stacks, weigh } from "@profpipe/core";
import { fixed } from "./fixed.js";
import { createLayout, misfit, originsOf } from "./layout.js";

/**
 * The summary that `luau --profile` prints: run time, the number of stacks and the collector's
 * share. It takes the samples of any profile that measures time.
 */
export function luauLayout(): Exporter<Stacks> {
  return createLayout(
    {
      name: "luau",
      description: "Run time, stacks and collector share, as luau --profile prints them",
      accepts: ["stacks"],
      collect: { labels: ["state"] },
    },
    linesOf,
  );
}

function* linesOf(stacks: Stacks): Iterable<string> {
  const time = stacks.metrics.find(({ unit }) => unit === "nanoseconds");
  if (!time && stacks.entries.length > 0) throw misfit("luau", "time", stacks);
  const metric = time?.name ?? stacks.metric;
  const { total } = weigh({ ...stacks, metric });
  const inCollector = stacks.entries.filter(({ labels }) => labels.state === "gc");
  const collector = weigh({ ...stacks, metric, entries: inCollector }).total;
  const stackCount = new Set(stacks.entries.map(({ stack }) => stack)).size;

  const sources = [...new Set(originsOf(stacks).map(({ source }) => source))].join(", ");
  const facts = `total runtime ${seconds(total)}, ${stackCount} stacks`;
  yield `Profiler dump written to ${printable(sources)} (${facts})`;
  if (collector > 0) yield `GC: ${seconds(collector)} (${fixed((collector / total) * 100, 2)}%)`;
}

function seconds(nanoseconds: number): string {
  return `${fixed(nanoseconds / 1e9, 3)} seconds`;
}
