// V8's two samplers, run in slices so that a thread's sudden death loses only the latest.
import type { CpuProfile, HeapProfile } from "@profpipe/importer-v8";
import type { RemoteValue, Session } from "./session.js";
import type { Probe } from "./thread.js";
import { WaitSites } from "./wait-sites.js";

/** Slices grow with a thread's age, so that a short life is not lost whole. */
function restAfter(startedAt: number, leastMs: number): number {
  return Math.max(leastMs, Math.min(Math.max((performance.now() - startedAt) / 10, 20), 500));
}

/** Handing over a node takes V8 about 10 µs, and this keeps that near 1% of the time. */
const REST_MS_PER_NODE = 1;
const LONGEST_CPU_SLICE_MS = 2000;

/** Node.js's own profilers hear of each `console.profile` and complain, so beside them we do without. */
const PROFILING_CONSOLE = `
  process.env.NODE_V8_COVERAGE || /--cpu[-_]prof|test[-_]coverage/.test(process.execArgv + process.env.NODE_OPTIONS)
    ? { profile() {}, profileEnd() {} }
    : { profile: console.profile, profileEnd: console.profileEnd }`;

export function cpuProbe(
  session: Session,
  frequency: number,
  isAttached: boolean,
  onSlice: (profile: CpuProfile, waits: WaitSites) => void,
): Probe {
  const startedAt = performance.now();
  const waits = new WaitSites();
  let console: RemoteValue;
  const callConsole = (method: string): void =>
    void session.callOn(console, method, "profpipe").catch(() => {});

  async function cut(goesOn: boolean): Promise<CpuProfile> {
    // When its last profile stops, V8 forgets where all code lies, and has to walk the whole heap
    // at the next start. A second profile that spans the gap spares the program that pause.
    if (goesOn) callConsole("profile");
    const stopped = session.post<{ profile: CpuProfile }>("Profiler.stop");
    if (goesOn) session.tell("Profiler.start");
    if (goesOn) callConsole("profileEnd");
    return (await stopped).profile;
  }

  return {
    async start() {
      console = await session.evaluate(PROFILING_CONSOLE);
      session.tell("Profiler.enable");
      session.tell("Profiler.setSamplingInterval", { interval: Math.round(1e6 / frequency) });
      await session.post("Profiler.start");
      if (isAttached) {
        // V8 cannot name a loop that it optimized before, and gives its time to the caller. Turning
        // coverage on and off makes it optimize anew.
        session.tell("Profiler.startPreciseCoverage");
        session.tell("Profiler.stopPreciseCoverage");
        // The samples so far are of our attaching.
        await Promise.all([cut(true), waits.look(session)]);
      }
      return restAfter(startedAt, 0);
    },
    async save(occasion) {
      if (isAttached) await waits.look(session);
      const profile = await cut(occasion !== "last");
      onSlice(profile, waits);
      const leastMs = Math.min(profile.nodes.length * REST_MS_PER_NODE, LONGEST_CPU_SLICE_MS);
      return restAfter(startedAt, leastMs);
    },
  };
}

/** V8 collects all garbage to end a slice of allocations, so the next is this many times as long. */
const REST_PER_PAUSE = 15;

export function allocationProbe(
  session: Session,
  samplingInterval: number,
  isAttached: boolean,
  onSlice: (profile: HeapProfile) => void,
): Probe {
  const startedAt = performance.now();
  let release = NaN;
  const options = {
    samplingInterval,
    includeObjectsCollectedByMajorGC: true,
    includeObjectsCollectedByMinorGC: true,
  };
  return {
    async start() {
      const [{ value }] = await Promise.all([
        session.evaluate("process.versions.node"),
        session.post("HeapProfiler.startSampling", options),
      ]);
      release = parseInt(String(value));
      return restAfter(startedAt, 0);
    },
    async save(occasion) {
      // The wait for a blocked thread is no part of the pause.
      await session.post("Runtime.getIsolateId");
      const askedAt = performance.now();
      // In Node.js 20 that collection would take a script that has run to its end, and with it the
      // places of its functions, unless the debugger holds it. In Node.js 26 the debugger would lose it.
      const holdsScripts = occasion === "last" && !isAttached && release <= 20;
      if (holdsScripts) session.tell("Debugger.enable");
      if (holdsScripts) session.tell("Debugger.setSkipAllPauses", { skip: true });
      const stopped = session.post<{ profile: HeapProfile }>("HeapProfiler.stopSampling");
      if (holdsScripts) session.tell("Debugger.disable");
      if (occasion !== "last") session.tell("HeapProfiler.startSampling", options);
      onSlice((await stopped).profile);
      return restAfter(startedAt, REST_PER_PAUSE * (performance.now() - askedAt));
    },
  };
}
