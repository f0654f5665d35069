import inspector from "node:inspector";
import { metrics, type Sample } from "@profpipe/core";
import { type CpuProfile, decodeCpuProfile } from "@profpipe/importer-v8";
import { checkRange } from "./check.js";
import { connect } from "./inspector.js";
import {
  type LiveOptions,
  liveSource,
  type LiveSource,
  type Profiler,
  type Slice,
} from "./live-source.js";
import { showWaits } from "./waits.js";

export interface CpuSamplerOptions extends LiveOptions {
  /** Samples a second; 1000 unless given. */
  readonly frequency?: number;
}

/** `inspector.console`, which Node.js has but its types lack. */
type ProfilingConsole = Record<"profile" | "profileEnd", (title: string) => void>;

const BRIDGE = "profpipe";

/**
 * Samples this thread's stack. Samples have the metrics `time` and `samples`, a timestamp, and the
 * label `state`: `running`, `gc`, `idle`, `sleeping` or `program`. A slice is 250 ms unless given.
 *
 * @example
 * ```ts
 * const cpu = cpuSampler({ frequency: 500 });
 * cpu.pipe(flat({ limit: 10 })).subscribe(show);
 * work();
 * cpu.stop();
 * ```
 */
export function cpuSampler(options: CpuSamplerOptions = {}): LiveSource<Sample> {
  const frequency = checkRange("frequency", options.frequency ?? 1000, 1, 100_000);
  const microseconds = Math.round(1e6 / frequency);
  const period = { value: microseconds * 1000, unit: "nanoseconds" };
  return liveSource(
    {
      format: "live-cpu",
      origin: { metrics: [metrics.time, metrics.samples], ordered: true, period },
      usualSliceMs: 250,
      prepare() {
        const sliceOf = createSlicer();
        return () => startProfiler(microseconds, sliceOf);
      },
    },
    options,
  );
}

/** Each profile counts time from its own start; the stream counts from that of the first. */
function createSlicer(): (profile: CpuProfile) => Slice {
  let firstStart: number | undefined;
  return (profile) => (capture, interner) => {
    const offset = (profile.startTime - (firstStart ??= profile.startTime)) * 1000;
    decodeCpuProfile(profile, interner, (sample) => {
      capture.sample({ ...sample, timestamp: offset + (sample.timestamp ?? 0) });
    });
  };
}

function startProfiler(interval: number, sliceOf: (profile: CpuProfile) => Slice): Profiler {
  const { console: bridge } = inspector as unknown as { console: ProfilingConsole };
  const session = connect();
  const finish = (): Slice =>
    sliceOf(session.post<{ profile: CpuProfile }>("Profiler.stop").profile);
  session.post("Profiler.enable");
  session.post("Profiler.setSamplingInterval", { interval });
  // V8 cannot name a loop that it optimized before, and gives its time to the caller. Turning
  // coverage on and off makes it optimize anew.
  session.post("Profiler.startPreciseCoverage");
  session.post("Profiler.stopPreciseCoverage");
  const hideWaits = showWaits();
  session.post("Profiler.start");
  return {
    cut() {
      // When its last profile stops, V8 forgets where all code lies, and has to walk the whole heap
      // at the next start. A second profile that spans the gap spares the program that pause.
      bridge.profile(BRIDGE);
      const slice = finish();
      session.post("Profiler.start");
      bridge.profileEnd(BRIDGE);
      return slice;
    },
    finish,
    dispose() {
      hideWaits();
      session.disconnect();
    },
  };
}
