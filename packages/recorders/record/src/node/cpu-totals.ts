import type { Totals } from "@profpipe/core";
import { cached, sumOfTotals } from "@profpipe/core/internal";
import type { Counted, Counter, Outcome } from "./counter.js";
import { ProcessClock } from "./process-clock.js";
import type { ThreadSamples } from "./samples.js";
import type { Session } from "./session.js";
import type { Probe } from "./thread.js";

const SYSTEM_THREAD = `process.getBuiltinModule("fs").readlinkSync("/proc/thread-self")`;

/** Node.js needs less than this to start a thread. More is the program's, as before a shell's `exec`. */
const START_UP_NS = 250e6;
/** The most that it costs a waiting thread to be woken for a sample. */
const WAKING_NS = 100e3;

interface SampledThread {
  readonly samples: ThreadSamples;
  /** Linux's id. A worker of Node.js before 20.16 cannot tell it. */
  id?: number;
  /** Its CPU time when the first slice began, and when the last ended. */
  fromNs: number;
  untilNs: number;
}

interface Member {
  readonly clock: ProcessClock;
  readonly threads: SampledThread[];
}

/** Reads the CPU time of each recorded process from outside, so it needs Linux. */
export class CpuCounter implements Counter {
  readonly #isAttached: boolean;
  readonly #members = new Map<string, Member>();

  constructor(isAttached: boolean) {
    this.#isAttached = isAttached;
  }

  watch(probe: Probe, session: Session, samples: ThreadSamples, threadId: number): Probe {
    const { process, pid } = samples.labels;
    const { clock, threads } = cached(this.#members, process, () => ({
      clock: new ProcessClock(pid, this.#isAttached),
      threads: [],
    }));
    const thread: SampledThread = { samples, fromNs: 0, untilNs: 0 };
    threads.push(thread);
    const isMain = threadId === 0;
    return {
      async start() {
        thread.id = isMain ? pid : await systemIdOf(session);
        const restMs = await probe.start();
        if (isMain) clock.start();
        else clock.look();
        const cpuNs = clock.cpuOf(thread.id);
        thread.fromNs = thread.untilNs = clock.isOlder(thread.id)
          ? cpuNs
          : Math.min(cpuNs, START_UP_NS);
        return restMs;
      },
      async save(occasion) {
        const mayEnd = occasion !== "periodic";
        if (isMain || mayEnd) clock.look();
        thread.untilNs = clock.cpuOf(thread.id);
        const restMs = await probe.save(occasion);
        // Otherwise the handing over would pass for the work of a thread that was never seen.
        if (mayEnd) clock.look();
        return restMs;
      },
    };
  }

  count({ otherProgramsMs }: Outcome): Counted {
    const members = [...this.#members.values()];
    if (otherProgramsMs === undefined || !members.every(({ clock }) => clock.isKnown)) return {};
    const { cpu = 0, ...parts } = sumOfTotals(members.map(totalsOf));
    const otherPrograms = otherProgramsMs * 1e6;
    return { totals: { cpu: cpu + otherPrograms, otherPrograms, ...parts } };
  }
}

async function systemIdOf(session: Session): Promise<number | undefined> {
  const { value } = await session.evaluate(SYSTEM_THREAD).catch(() => ({ value: "" }));
  return Number(String(value).split("/").at(-1)) || undefined;
}

function totalsOf({ clock, threads }: Member): Totals {
  const { runtimeNs, othersNs } = clock.unsampled(threads.flatMap(({ id }) => id ?? []));
  let [sampled, otherThreads] = [0, othersNs];
  for (const { id, samples, fromNs, untilNs } of threads) {
    // Without its id, a worker is among the other threads, and its samples have to tell its share.
    const cpuNs = id ? untilNs - fromNs : Math.min(otherThreads, samples.busyNs + samples.ourNs);
    if (!id) otherThreads -= cpuNs;
    sampled += withoutOurCost(cpuNs, samples);
  }
  const cpu = Math.round(sampled + otherThreads + runtimeNs);
  return { cpu, otherThreads: Math.round(otherThreads), runtimeThreads: runtimeNs };
}

/**
 * A sampled thread also hands over slices, and is woken for each sample while it waits. The samples
 * say how long that took by the wall clock, which on a loaded machine is more than its CPU time.
 */
function withoutOurCost(cpuNs: number, { busyNs, ourNs, waitingTicks }: ThreadSamples): number {
  const share = busyNs * Math.min(1, cpuNs / (busyNs + ourNs) || 0);
  return Math.max(share, cpuNs - ourNs - waitingTicks * WAKING_NS);
}
