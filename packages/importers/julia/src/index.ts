import type { Importer } from "@profpipe/core";
import { juliaCapture } from "./capture/importer.js";
import { juliaJson } from "./json/importer.js";
import { juliaMem } from "./mem.js";
import type { JuliaEvent } from "./profile.js";

export { juliaScript } from "./script.js";
export { juliaCapture, type JuliaEvent, juliaJson, juliaMem };

/** All of Julia's formats, for `read` to choose among. */
export function julia(): Importer<JuliaEvent>[] {
  return [juliaCapture(), juliaJson(), juliaMem()];
}
