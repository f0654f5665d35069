import type { Exporter, Stacks } from "@profpipe/core";
import { encodeProfile } from "./encode.js";
import { gzip } from "./gzip.js";

/** Options of {@link pprof}. */
export interface PprofOptions {
  /**
   * Adds its file to every function's name, not only to names that clash. Two files for
   * `pprof -diff_base` then line up even where a name clashes in just one of them.
   */
  readonly qualifyNames?: boolean;
}

/**
 * Writes a gzipped pprof profile with every metric and label. A diff becomes a pprof diff.
 *
 * @example
 * ```ts
 * await write(read("profile.out", luauCpu()), pprof(), "cpu.pb.gz");
 * ```
 */
export function pprof({ qualifyNames }: PprofOptions = {}): Exporter<Stacks> {
  return {
    apiVersion: 1,
    name: "pprof",
    howToOpen: (path) => `Open it with: go tool pprof -http=: ${path}`,
    description: "A gzipped pprof profile, for go tool pprof",
    accepts: ["stacks"],
    extensions: [".pb.gz", ".pprof"],
    binary: true,
    collect: { accounts: true },
    options: {
      qualifyNames: {
        type: "flag",
        description: "add its file to every function's name, not only to names that clash",
        value: qualifyNames,
      },
    },
    export: (report, options) => gzip(encodeProfile(report, options.flag("qualifyNames"))),
  };
}
