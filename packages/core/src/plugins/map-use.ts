import type { Origin } from "../events/origin.js";
import { type Runtime, runtimeOf } from "./runtime.js";

/** What source maps did to a capture. Final once its stream has completed. */
export interface MapUse {
  /** True when a map changed a frame while it was read. */
  isApplied: boolean;
  /** The files that those maps led to, other than the scripts themselves. */
  readonly originals: Set<string>;
  /** True when it has scripts that were mapped before it was saved. */
  wasMapped: boolean;
}

export interface MappedRuntime extends Runtime {
  readonly mapUse?: MapUse;
}

/** Undefined unless the events came through `sourceMaps`. */
export function mapUseOf(origin: Origin): MapUse | undefined {
  const runtime: MappedRuntime = runtimeOf(origin);
  return runtime.mapUse;
}
