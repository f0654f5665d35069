// Decides which stored captures are summed together, and reads them batch by batch.
import { setImmediate } from "node:timers/promises";
import { type Importer, type Output, totalsOf, type Warning } from "@profpipe/core";
import { groupBy } from "@profpipe/core/internal";
import type { Backend } from "./backend.js";
import { batchesOf } from "./columns.js";
import { Emitter, type Group } from "./emitter.js";
import { type CaptureRow, type Contents, sectionsOf } from "./schema.js";
import { labelsOf, sharedLabels } from "./selection.js";

export interface ReadOptions {
  /** Gives each capture an origin of its own, with its time and labels, as runs and trends need. */
  readonly apart?: boolean;
  /**
   * The captures' labels to put on the events, by default all. Those that every capture shares are
   * always there, and `source` is a capture's input. Captures that agree in them are summed by the store, which is far quicker.
   */
  readonly labels?: readonly string[];
  /** Their rules match names across builds. Otherwise general rules guess. */
  readonly importers?: readonly Importer[];
  /** Keeps the whole of the URLs that captures were stored with. */
  readonly showStrings?: boolean;
  readonly onWarning?: (warning: Warning) => void;
}

/** @param name - What reports call the captures together. */
export async function replay(
  backend: Backend,
  captures: readonly CaptureRow[],
  out: Output,
  { name, apart, labels: wanted }: ReadOptions & { readonly name: string },
  signal: AbortSignal,
): Promise<void> {
  const emitter = new Emitter(out, await backend.doubt?.());
  const kept = wanted && [...Object.keys(sharedLabels(captures)), ...wanted];
  function keptOf(capture: CaptureRow): [string, string][] {
    const source = wanted?.includes("source") && { source: capture.name };
    const pairs = Object.entries({ ...source, ...labelsOf(capture) });
    return pairs.filter(([label]) => kept?.includes(label) ?? true);
  }
  const inputs = groupBy(captures, (capture) => (apart ? capture : shapeOf(capture)));

  /** No two inputs may have one name, or their sections and runs would be taken for one. */
  function sourceOf([first, ...others]: readonly CaptureRow[]): string {
    if (inputs.size === 1) return others.length > 0 ? `${name}, ${captures.length} captures` : name;
    const more = others.length > 0 ? `, and ${others.length} like it` : "";
    return `${name} [${first.name}, capture ${first.capture}${more}]`;
  }

  const groups = new Map<CaptureRow, Group>();
  for (const members of inputs.values()) {
    const writers = emitter.begin(members, sourceOf(members));
    for (const alike of groupBy(members, (each) => JSON.stringify(keptOf(each))).values()) {
      const group = { writers, labels: Object.fromEntries(keptOf(alike[0])) };
      for (const capture of alike) groups.set(capture, group);
    }
  }

  // Further captures of a group mostly add to the sums that its first one began.
  const rowsOf = (capture: CaptureRow, previous?: CaptureRow): number =>
    previous && groups.get(previous) === groups.get(capture) ? 0 : capture.row_count;
  const batches = Array.from(batchesOf([...groups.keys()], undefined, rowsOf), (batch) =>
    groupBy(batch, (capture) => groups.get(capture) as Group),
  );
  const read = (at: number): Promise<Contents> | undefined =>
    at < batches.length ? backend.read([...batches[at].values()], emitter.stacks) : undefined;
  let next = read(0);
  for (const [at, parts] of batches.entries()) {
    const contents = (await next) as Contents;
    emitter.learn(contents);
    // A server works on the next batch meanwhile. Its failure is thrown when that is due.
    next = read(at + 1);
    next?.catch(() => {});
    for (const [i, group] of [...parts.keys()].entries()) {
      await setImmediate();
      signal.throwIfAborted();
      emitter.emit(group, contents.samples[i]);
    }
  }
}

/**
 * Equal for captures that can share their origins. A warning is about one capture alone, and a total
 * can be summed only over captures that all state it.
 */
function shapeOf(capture: CaptureRow): unknown {
  const sections = sectionsOf(capture);
  if (sections.some(({ warnings }) => warnings.length > 0)) return capture;
  return JSON.stringify(
    sections.map(({ counters, ...origin }) => [origin, Object.keys(totalsOf({ counters }))]),
  );
}
