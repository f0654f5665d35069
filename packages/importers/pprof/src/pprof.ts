import type { Allocation, Importer, Sample } from "@profpipe/core";
import { detectPprof } from "./detect.js";
import { emitProfile } from "./emit.js";
import { readProfile } from "./read-profile.js";

/**
 * Reads pprof profiles, gzipped or not. Each sample type is a metric. An allocation profile of
 * PProf.jl gives allocations with their types; any other profile gives samples.
 *
 * @example
 * ```ts
 * read("cpu.pb.gz", pprofImporter()).pipe(flat());
 * ```
 */
export function pprofImporter(): Importer<Sample | Allocation> {
  return {
    apiVersion: 1,
    name: "pprof",
    description: "A pprof profile, from Go, PProf.jl and many other profilers",
    howToCapture:
      "In Go: go test -cpuprofile cpu.pb.gz, or the package runtime/pprof. " +
      "In Julia: PProf.pprof(web=false) or PProf.Allocs.pprof(web=false).",
    whyEmpty:
      "The program was probably idle or ended before the first sample, or the profile's rate was 0.",
    detect: detectPprof,
    async read(input, out) {
      await emitProfile(await readProfile(input, out), input, out);
    },
  };
}
