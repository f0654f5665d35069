import type { Warning } from "@profpipe/core";
import { notRecorded } from "../adapter.js";
import type { Note } from "../launch/notes.js";
import { type Allocated, METER, threadKey, VARIABLE } from "../preload/protocol.js";
import type { Counted, Counter, Outcome } from "./counter.js";
import { bundle, inject } from "./inject.js";
import type { ThreadSamples } from "./samples.js";
import type { RemoteValue, Session } from "./session.js";
import type { Probe } from "./thread.js";

interface Reading {
  readonly samples: ThreadSamples;
  /** Null if its Node.js cannot count. */
  allocated?: Allocated | null;
  /** The sampled bytes that `allocated` covers. */
  covered: number;
  isFinal: boolean;
  /** False for a worker whose own `env` keeps the preload out. */
  getsMeter: boolean;
}

/** Reads each thread's meter as a slice ends. */
export class AllocationCounter implements Counter {
  readonly #isAttached: boolean;
  readonly #readings: [key: string, Reading][] = [];

  constructor(isAttached: boolean) {
    this.#isAttached = isAttached;
  }

  watch(probe: Probe, session: Session, samples: ThreadSamples, threadId: number): Probe {
    const reading: Reading = { samples, covered: 0, isFinal: false, getsMeter: true };
    this.#readings.push([threadKey(samples.labels.pid, threadId), reading]);
    let meter: RemoteValue = {};
    return {
      start: async () => {
        if (!this.#isAttached) {
          const [{ value }, restMs] = await Promise.all([
            session.evaluate(GETS_PRELOAD),
            probe.start(),
          ]);
          reading.getsMeter = value === true;
          return restMs;
        }
        session.on("Runtime.bindingCalled", ({ payload }: { payload: string }) => {
          [reading.allocated, reading.isFinal] = [JSON.parse(payload) as Allocated, true];
          reading.covered = Infinity;
        });
        session.tell("Runtime.addBinding", { name: ON_EXIT });
        const evaluated = inject(session, meterSource()).catch(() => meter);
        const restMs = await probe.start();
        meter = await evaluated;
        if (!meter.objectId) reading.allocated = null;
        return restMs;
      },
      async save(occasion) {
        // A worker may not have run the preload yet, and one that is being stopped runs no code.
        if (!meter.objectId) meter = await session.evaluate(PRELOADED).catch(() => ({}));
        const method = occasion === "last" ? "stop" : "read";
        const [allocated, restMs] = await Promise.all([
          session.callOn<Allocated | null>(meter, method).catch(() => undefined),
          probe.save(occasion),
        ]);
        // The thread may have given its last reading while the slice was on its way.
        if (allocated === undefined || reading.covered === Infinity) return restMs;
        reading.allocated = allocated;
        reading.covered = samples.weight;
        reading.isFinal ||= occasion !== "periodic";
        return restMs;
      },
    };
  }

  count({ notes = [] }: Outcome, warnings: readonly Warning[]): Counted {
    const isWhole = !warnings.some(({ incomplete }) => incomplete);
    if (!isWhole || this.#readings.some(([, { allocated }]) => allocated === null)) return {};
    const ended = endedThreads(notes);
    const unended = this.#readings.filter(([key]) => !ended.has(key)).map(([, each]) => each);
    const lost = unended.filter(isLost);
    if (lost.length > 0) return { warnings: lost.map(lostWarning) };

    const all = [...ended.values(), ...unended.map(allocatedOf)];
    const [heap, external, resident] = (["heap", "external", "resident"] as const).map((kind) =>
      all.reduce((sum, each) => sum + (each[kind] ?? 0), 0),
    );
    // V8 does not count some memory, such as an addon's, but what became resident was allocated.
    const uncounted = resident - heap - external;
    const isMissed = uncounted > all.length * RESIDENT_PER_THREAD;
    return {
      totals: { allocated: heap, allocatedExternal: external + (isMissed ? uncounted : 0) },
    };
  }
}

/** Compiled code, stacks and the recording itself can make this much resident. */
const RESIDENT_PER_THREAD = 64 * 2 ** 20;

const GETS_PRELOAD = `"${VARIABLE}" in process.env && /record-preload/.test(process.env.NODE_OPTIONS)`;
const PRELOADED = `globalThis[Symbol.for("${METER}")]`;

/** The inspector's function through which an attached thread gives its last reading as it exits. */
const ON_EXIT = "profpipeOnExit";

function meterSource(): string {
  return `const onExit = ${ON_EXIT};
    delete globalThis.${ON_EXIT};
    return ${bundle("record-meter.cjs")}.attachMeter(onExit);`;
}

function endedThreads(notes: readonly Note[]): Map<string, Allocated> {
  return new Map(
    notes.flatMap(({ thread, allocated }) => (thread && allocated ? [[thread, allocated]] : [])),
  );
}

/** A thread that was never read has nothing to lose if it was stopped before the preload ran. */
function isLost({ isFinal, getsMeter, allocated, samples }: Reading): boolean {
  return !isFinal && (allocated !== undefined || !getsMeter || samples.hasWork);
}

/** A worker runs on for a moment after the reading that comes before `terminate`. */
function allocatedOf({ allocated, samples, covered }: Reading): Allocated {
  const { heap = 0, external = 0, resident } = allocated ?? {};
  return { heap: heap + Math.max(0, samples.weight - covered), external, resident };
}

function lostWarning({ samples: { labels } }: Reading): Warning {
  const who = `${labels.process} (process ${labels.pid}, ${labels.thread})`;
  return notRecorded(`the Buffers of ${who} could not be counted to its end.`);
}
