import {
  type Capture,
  createOutput,
  defaultLimits,
  type Importer,
  type Limits,
  metrics,
  type OptionValues,
  type ProfileEvent,
  type Query,
  type QueryOptions,
  read,
  type Readable,
  type Reading,
  type ReadOptions,
  type SourcePlugin,
} from "@profpipe/core";
import { catchError, concat, Observable } from "rxjs";
import { blame } from "./blame.js";
import { identify } from "./identify.js";
import { flag, parseNonNegative, text } from "./options.js";
import { pickSection, withCaptures } from "./sections.js";

export const INPUT_OPTIONS: QueryOptions = {
  format: text("<name>", "the input's format, instead of detecting it", { short: "f" }),
  section: text("<name>", "one section of a file that has several, by name or number"),
  partial: flag("report on what a truncated file holds"),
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
  readonly section?: string;
  readonly partial?: boolean;
  readonly raise?: readonly string[];
}

export interface Readers {
  readonly sources: readonly SourcePlugin[];
  readonly importers: readonly Importer[];
}

/** The events of files and addresses, one after the other, as the query's input options say. */
export function open(
  inputs: readonly Readable[],
  { sources, importers }: Readers,
  query: Query,
  listeners: Pick<ReadOptions, "onWarning" | "onProgress">,
): Reading {
  const { format, section, partial, raise = [] } = query as InputQuery;
  const raised = raise
    .map((setting) => setting.split("="))
    .map(([name, value]) => [name, Number(value)]);
  const limits = { ...defaultLimits, ...Object.fromEntries(raised) } as Limits;
  const options = {
    ...listeners,
    format,
    partial,
    limits,
    identify,
    options: query as OptionValues,
  };
  const sourceOf = (input: Readable): SourcePlugin | undefined =>
    sources.find(({ name }) => typeof input === "string" && input.startsWith(`${name}:`));

  const parts = inputs.some(sourceOf)
    ? inputs.map((input) => {
        const source = sourceOf(input);
        return source
          ? readAddress(source, input as string, query, options)
          : read(input, importers, options);
      })
    : [read(inputs, importers, options)];
  const reading =
    parts.length === 1
      ? parts[0]
      : withCaptures(concat(...parts), () => parts.flatMap(({ captures }) => captures));
  return section === undefined ? reading : pickSection(reading, section);
}

function readAddress(
  plugin: SourcePlugin,
  address: string,
  query: Query,
  options: ReadOptions & { limits: Limits },
): Reading {
  let captures = (): readonly Capture[] => [];
  const events = new Observable<ProfileEvent>((sink) => {
    const abort = new AbortController();
    const out = createOutput({ ...options, format: plugin.name, source: address, sink });
    captures = () => out.captures;
    async function run(): Promise<void> {
      try {
        await plugin.open(address, out, query, abort.signal);
      } catch (error) {
        out.recover(error);
      }
      if (out.captures.length === 0) out.begin({ metrics: [metrics.count] });
      const isEmpty = out.captures.every(
        ({ events, origin }) => events === 0 && !origin.conclusive,
      );
      if (isEmpty) out.warn("empty", "there are no events at this address.");
    }
    run().then(
      () => sink.complete(),
      (error: unknown) => sink.error(error),
    );
    return () => abort.abort();
  });
  return withCaptures(events.pipe(catchError(blame("source", plugin))), () => captures());
}
