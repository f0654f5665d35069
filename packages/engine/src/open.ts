import {
  type CaptureSource,
  createOutput,
  defaultLimits,
  metrics,
  type OptionValues,
  type Output,
  type ProfileEvent,
  type Query,
  type QueryOptions,
  read,
  type InputSource,
  type Reading,
  type ReadOptions,
  type SourcePlugin,
} from "@profpipe/core";
import { catchError, concat, Observable, tap } from "rxjs";
import { blame } from "./errors.js";
import { identify } from "./identify.js";
import { flag, parseNonNegative, text } from "./options.js";
import type { Plugins } from "./plugins.js";
import { withCaptures } from "./sections.js";

export const INPUT_OPTIONS: QueryOptions = {
  format: text("<name>", "the input's format, instead of detecting it", { short: "f" }),
  section: text("<name>", "one section of a file that has several, by name or number"),
  partial: flag("report on what a truncated file holds"),
  showStrings: flag("show what may be private: a heap's strings and keys, and the whole of URLs"),
  raise: text("<limit=n>", "change a limit on input, such as stackDepth=5000000", {
    repeatable: true,
    parse(setting) {
      const [name, value = ""] = setting.split("=");
      if (Object.hasOwn(defaultLimits, name)) return `${name}=${parseNonNegative(value)}`;
      throw new Error(`The limits are ${Object.keys(defaultLimits).join(", ")}.`);
    },
  }),
};

interface InputQuery {
  readonly format?: string;
  readonly partial?: boolean;
  readonly showStrings?: boolean;
  readonly raise?: readonly string[];
}

/** The events of files and addresses, one after the other, as the query's input options say. */
export function open(
  inputs: readonly InputSource[],
  { sources, importers }: Plugins,
  query: Query,
  listeners: ReadOptions,
): Reading {
  const { format, partial, showStrings, raise = [] } = query as InputQuery;
  const limits = { ...defaultLimits };
  for (const [name, value] of raise.map((setting) => setting.split("="))) {
    limits[name as keyof typeof limits] = Number(value);
  }
  const options = importerValues(query, importers);
  const settings = { ...listeners, format, partial, showStrings, limits, identify, options };

  function readAddress(plugin: SourcePlugin, address: string, seen: Set<string>): Reading {
    let latest: CaptureSource | undefined;
    const events = new Observable<ProfileEvent>((sink) => {
      const abort = new AbortController();
      const names = { format: plugin.name, source: address };
      const out = createOutput({ ...settings, ...names, importers, sink });
      latest = out;
      fill(out, seen, (isFirst) => plugin.open(address, out, query, abort.signal, isFirst)).then(
        () => sink.complete(),
        (error: unknown) => sink.error(error),
      );
      return () => abort.abort();
    });
    const blamed = events.pipe(catchError(blame("source", plugin)));
    return withCaptures(blamed, () => latest?.captures ?? []);
  }

  function readEach(): Reading {
    const seen = new Set<string>();
    const parts = inputs.map((input) => {
      const source = sourceOf(input, sources);
      return source ? readAddress(source, input as string, seen) : read(input, importers, settings);
    });
    const events = concat(...parts).pipe(tap({ subscribe: () => seen.clear() }));
    return withCaptures(events, () => parts.flatMap(({ captures }) => captures));
  }

  return inputs.some((input) => sourceOf(input, sources))
    ? readEach()
    : read(inputs, importers, settings);
}

/** The source whose address an input is, if it is one. */
export function sourceOf(
  input: InputSource,
  sources: Plugins["sources"],
): SourcePlugin | undefined {
  return sources.find(({ name }) => typeof input === "string" && input.startsWith(`${name}:`));
}

/** The values that a query has for the importers' options. */
export function importerValues(query: Query, importers: Plugins["importers"]): OptionValues {
  return { ...query, breakdown: query.breakdown ?? breakdownOf(query, importers) } as OptionValues;
}

/** A file with totals by type, and no objects, has to be read otherwise for `--by type`. */
function breakdownOf({ by }: Query, importers: Plugins["importers"]): string | undefined {
  const offers = importers.flatMap(({ options }) =>
    options?.breakdown ? [options.breakdown] : [],
  );
  const key = String(by);
  return offers.every(({ choices }) => choices?.includes(key)) ? key : undefined;
}

/** Runs a source, and ends its output as `read` ends an importer's. */
async function fill(
  out: Output & CaptureSource,
  seen: Set<string>,
  source: (isFirst: (id: string) => boolean) => Promise<void>,
): Promise<void> {
  let hasRepeats = false;
  try {
    await source((id) => {
      const isFirst = !seen.has(id);
      seen.add(id);
      hasRepeats ||= !isFirst;
      return isFirst;
    });
  } catch (error) {
    out.recover(error);
  }
  if (hasRepeats && out.captures.length === 0) return;
  if (out.captures.length === 0) out.begin({ metrics: [metrics.count] });
  const isEmpty = out.captures.every(({ events, origin }) => events === 0 && !origin.conclusive);
  if (isEmpty) out.warn("empty", "there are no events at this address.");
}
