import type { Importer, Sample } from "@profpipe/core";
import { robloxHeap, type RobloxHeapOptions } from "./heap-report.js";
import { robloxCpu } from "./script-profile.js";

export { robloxCpu, robloxHeap, type RobloxHeapOptions };

/** The importers of both of Roblox's formats, for `read` to choose among. */
export function roblox(options: RobloxHeapOptions = {}): Importer<Sample>[] {
  return [robloxCpu(), robloxHeap(options)];
}
