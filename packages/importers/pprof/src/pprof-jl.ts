import type { Func, Labels } from "@profpipe/core";
import { type Dialect, plain } from "./dialect.js";
import type { Profile } from "./profile.js";

const TYPE_PREFIX = "Alloc: ";
const C_FILE = /^$|\.(c|cpp|h|inc|S|so(\.\d+){0,3}|dylib|dll)$/;

/** The dialect of Julia's PProf.jl, if that wrote the profile. */
export function pprofJlDialect(profile: Profile): Dialect | undefined {
  const types = [...profile.sampleTypes, profile.periodType].map(({ type }) => profile.text(type));
  if (types.join() === "allocs,size,heap") return allocations;
  const isJulia = profile.strings.some((text) => text === "cycle_clock" || text.endsWith(".jl"));
  return types.join() === "events,cpu" && isJulia ? cpu : undefined;
}

const cpu: Dialect = {
  ...plain,
  func: (func, systemName) => ({ func: withTrueLine(func, systemName) }),
  clockLabel: "cycle_clock",
  labels({ threadid, taskid, thread_sleeping: sleeping, ...others }: Labels): Labels {
    const state = sleeping === "true" ? "sleeping" : "running";
    return { ...others, thread: threadid, task: taskid, ...(sleeping !== undefined && { state }) };
  },
};

const allocations: Dialect = {
  metricName: (name) => (name === "allocs" ? "count" : "bytes"),
  // Every stack ends in the allocator, which would otherwise get all the self weight.
  func: (func, systemName) => ({
    func: withTrueLine(func, systemName),
    internal: C_FILE.test(func.file),
  }),
  // The label `bytes` only repeats the value.
  labels: (labels) => ({
    ...labels,
    bytes: undefined,
    type: typeof labels.type === "string" ? unescape(labels.type) : undefined,
  }),
  typeOf: ({ name, file }) =>
    file === "nothing" && name.startsWith(TYPE_PREFIX)
      ? unescape(name.slice(TYPE_PREFIX.length))
      : undefined,
};

/** A function without a signature has its executing line as its start, which would split it. */
function withTrueLine(func: Func, systemName: string): Func {
  return func.name === systemName ? { ...func, line: 0 } : func;
}

/** PProf.jl spells text as inside a Julia string literal: `var\"#1#2\"`. */
function unescape(text: string): string {
  return text.replace(/\\(["$\\])/g, "$1");
}
