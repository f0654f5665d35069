import type { Exporter } from "@profpipe/core";
import { folded } from "@profpipe/exporter-folded";
import { html } from "@profpipe/exporter-html";
import { pprof } from "@profpipe/exporter-pprof";
import { speedscope } from "@profpipe/exporter-speedscope";

/** In a module of their own, because most commands never need them. */
export function stackExporters(): Exporter[] {
  return [html(), pprof(), speedscope(), folded()];
}
