import type { Plugin } from "@profpipe/core";
import { createEngine, type Engine, type EngineOptions } from "@profpipe/engine";
import { folded } from "@profpipe/exporter-folded";
import { html } from "@profpipe/exporter-html";
import { json } from "@profpipe/exporter-json";
import { pprof } from "@profpipe/exporter-pprof";
import { speedscope } from "@profpipe/exporter-speedscope";
import { markdown, text } from "@profpipe/exporter-text";

export { type DeclaredOption, type RunOptions, viewOptions } from "@profpipe/engine";

export type Preset = Engine;
export type PresetOptions = EngineOptions;

/**
 * All of profpipe's plugins and any that you add, behind queries. The command line runs on it.
 *
 * @example
 * ```ts
 * const report = createPreset().run("app.cpuprofile", { report: "top", own: true, limit: 10 });
 * await write(report, text(), process.stdout);
 * ```
 */
export function createPreset(added: readonly Plugin[] = [], settings: PresetOptions = {}): Preset {
  const exporters = [text(), json(), markdown(), html(), pprof(), speedscope(), folded()];
  return createEngine(added, settings, exporters);
}
