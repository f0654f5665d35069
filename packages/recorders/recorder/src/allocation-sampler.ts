import { type Allocation, metrics, ProfpipeError } from "@profpipe/core";
import { decodeHeapProfile, type HeapProfile } from "@profpipe/importer-v8";
import { checkRange } from "./check.js";
import { connect } from "./inspector.js";
import {
  type LiveOptions,
  liveSource,
  type LiveSource,
  type Profiler,
  type Slice,
} from "./live-source.js";

export interface AllocationSamplerOptions extends LiveOptions {
  /** The mean number of bytes from one sampled allocation to the next; 32 KiB unless given. */
  readonly sampleBytes?: number;
}

/**
 * Samples what this thread allocates, whether or not it has been collected since. The metric is
 * `bytes`, as V8 estimates it. V8 collects all garbage to end a slice, so a slice is a whole second
 * unless given, and should be longer on a large heap. A thread can run one of these at a time.
 *
 * @example
 * ```ts
 * const allocations = allocationSampler();
 * allocations.pipe(flat({ limit: 10 })).subscribe(show);
 * work();
 * allocations.stop();
 * ```
 */
export function allocationSampler(options: AllocationSamplerOptions = {}): LiveSource<Allocation> {
  const sampleBytes = checkRange("sampleBytes", options.sampleBytes ?? 32 * 1024, 1, 2 ** 30);
  const period = { value: sampleBytes, unit: "bytes" };
  return liveSource(
    {
      format: "live-allocations",
      origin: { metrics: [metrics.bytes], estimated: sampleBytes > 1 || undefined, period },
      usualSliceMs: 1000,
      prepare: () => () => startProfiler(sampleBytes),
    },
    options,
  );
}

/** V8 has one heap sampler to a thread, and would let a second user take the first one's samples. */
let isSampling = false;

function startProfiler(samplingInterval: number): Profiler {
  if (isSampling) {
    throw new ProfpipeError("usage", "another allocation sampler is running in this thread", {
      hint: "Subscribe to that one: it can have many subscribers.",
    });
  }
  const session = connect();
  const start = (): void =>
    session.post("HeapProfiler.startSampling", {
      samplingInterval,
      includeObjectsCollectedByMajorGC: true,
      includeObjectsCollectedByMinorGC: true,
    });
  function finish(): Slice {
    const { profile } = session.post<{ profile: HeapProfile }>("HeapProfiler.stopSampling");
    return (capture, table) =>
      decodeHeapProfile(profile, table, (each) => capture.allocation(each));
  }
  start();
  isSampling = true;
  return {
    cut() {
      const slice = finish();
      start();
      return slice;
    },
    finish,
    dispose() {
      isSampling = false;
      session.disconnect();
    },
  };
}
