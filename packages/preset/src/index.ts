import type { Importer, Plugin } from "@profpipe/core";
import { createEngine, type Engine, type EngineOptions } from "@profpipe/engine";
import { folded } from "@profpipe/exporter-folded";
import { html } from "@profpipe/exporter-html";
import { json } from "@profpipe/exporter-json";
import { pprof } from "@profpipe/exporter-pprof";
import { speedscope } from "@profpipe/exporter-speedscope";
import { markdown, text } from "@profpipe/exporter-text";
import { type FormatOptions, formats, identify } from "@profpipe/formats";
import { type BuiltInReport, check, type Filters, reports } from "@profpipe/reports";

export type { DeclaredOption, RunOptions } from "@profpipe/engine";

/** The options of the built-in exporters. */
export interface OutputOptions {
  readonly width?: number;
  readonly color?: boolean;
  readonly title?: string;
  readonly qualifyNames?: boolean;
  readonly maxFrames?: number;
  readonly maxSiblings?: number;
}

/** @typeParam Added - The added plugins, whose reports and options join the types of queries. */
export type Preset<Added = Plugin> = Engine<
  BuiltInReport | typeof check | Added,
  Filters & FormatOptions & OutputOptions
>;

export interface PresetOptions extends EngineOptions {
  /** Applied to each built-in importer. `heapCache()` and `heapWorkers()` give such functions. */
  readonly wrapImporter?: <I extends Importer>(importer: I) => I;
}

/**
 * All of profpipe's plugins and any that you add, behind queries. The command line runs on it.
 *
 * @example
 * ```ts
 * const report = createPreset().run("app.cpuprofile", { report: "top", own: true, limit: 10 });
 * await write(report, text(), process.stdout);
 * ```
 */
export function createPreset<Added extends Plugin = never>(
  added: readonly Added[] = [],
  settings: PresetOptions = {},
): Preset<Added> {
  const exporters = [text(), json(), markdown(), html(), pprof(), speedscope(), folded()];
  const importers = formats().map((each) => settings.wrapImporter?.(each) ?? each);
  const plugins = [...importers, ...reports(), check, ...exporters];
  return createEngine({ plugins, identify }, added, settings);
}
