import type { Allocation, Demangler, Importer, Sample } from "@profpipe/core";
import { detectPprof } from "./detect.js";
import { emitProfile } from "./emit.js";
import { namesOf } from "./names.js";
import { readProfile } from "./read-profile.js";

/** Options of {@link pprofImporter}. */
export interface PprofImporterOptions {
  /** With one, C++ and Rust names are shown as in the source. */
  readonly demangler?: Demangler;
  /** False keeps the names mangled. The profile's pattern of frames to drop still sees them demangled. */
  readonly demangle?: boolean;
}

/**
 * Reads pprof profiles, gzipped or not. Each sample type is a metric. An allocation profile of
 * PProf.jl gives allocations with their types; any other profile gives samples.
 *
 * @example
 * ```ts
 * read("cpu.pb.gz", pprofImporter()).pipe(flat());
 * ```
 */
export function pprofImporter({ demangler, demangle = true }: PprofImporterOptions = {}): Importer<
  Sample | Allocation
> {
  return {
    apiVersion: 1,
    name: "pprof",
    description: "A pprof profile, from Go, PProf.jl and many other profilers",
    howToCapture:
      "In Go: go test -cpuprofile cpu.pb.gz, or the package runtime/pprof. " +
      "In Julia: PProf.pprof(web=false) or PProf.Allocs.pprof(web=false).",
    whyEmpty:
      "The program was probably idle or ended before the first sample, or the profile's rate was 0.",
    options: {
      demangle: {
        type: "flag",
        description: "show the C++ and Rust names of a pprof profile as in the source",
        value: demangle,
      },
    },
    detect: detectPprof,
    async read(input, out, options) {
      const profile = await readProfile(input, out);
      const names = await namesOf(profile, demangler, options.flag("demangle"), out);
      await emitProfile(profile, names, input, out);
    },
  };
}
