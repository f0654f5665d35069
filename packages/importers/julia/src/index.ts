import type { Importer } from "@profpipe/core";
import { juliaJson } from "./json/importer.js";
import type { JuliaEvent } from "./profile.js";

export { juliaJson };

/** All of Julia's formats, for `read` to choose among. */
export function julia(): Importer<JuliaEvent>[] {
  return [juliaJson()];
}
