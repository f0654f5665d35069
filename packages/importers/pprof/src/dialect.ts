import type { FrameInit, Func, Labels } from "@profpipe/core";

/** How the program that wrote a file said what the format has no place for. */
export interface Dialect {
  /** What profpipe's exporter noted of the capture. */
  readonly marks?: unknown;
  metricName(name: string): string;
  /** `systemName` is the function's name before demangling, if the file has it. */
  func(func: Func, systemName: string): Pick<FrameInit, "func" | "internal">;
  labels(labels: Labels): Labels;
  /** A label that differs from sample to sample, and so would keep them all apart. */
  readonly clockLabel?: string;
  /** Set for a profile of allocations: the type that an innermost frame stands for, if any. */
  readonly typeOf?: (func: Func) => string | undefined;
}

export const plain: Dialect = {
  metricName: (name) => name,
  func: (func) => ({ func }),
  labels: (labels) => labels,
};
