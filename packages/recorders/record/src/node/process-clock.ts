import { RELAY_THREAD } from "../preload/protocol.js";
import { statusOf, threadsOf, type ThreadStatus } from "../procfs.js";

/** The threads that only run because we record: the relay, V8's sampler, and the inspector's socket. */
const OURS = new Set([RELAY_THREAD, "v8:ProfEvntProc", "InspectorIo"]);
/** Node.js 20 does not name V8's helpers, but starts them first, with a timer and a signal thread. */
const FIRST_THREADS = 7;
/** What a thread may take to end, after our last look at it. */
const ENDING_NS = 10e6;

type Times = ReadonlyMap<number, ThreadStatus>;

/** The CPU time of the threads of one Node.js process, as of the latest look at each. */
export class ProcessClock {
  /** False without Linux's /proc, or if the process has its id from another namespace. */
  readonly isKnown: boolean;
  readonly #pid: number;
  readonly #isAttached: boolean;
  readonly #first: Times;
  readonly #latest = new Map<number, ThreadStatus>();
  #atStart: Times = new Map();
  /** The time of threads that ended, beyond what we saw of them. */
  #unseenNs = 0;
  #unseenAtStartNs = 0;

  constructor(pid: number, isAttached: boolean) {
    this.#pid = pid;
    this.#isAttached = isAttached;
    this.look();
    this.#first = new Map(this.#latest);
    this.isKnown = [...this.#first.values()].some(
      ({ name }) => isAttached || name === RELAY_THREAD,
    );
  }

  look(): void {
    const { isRunning, cpuMs } = statusOf(this.#pid);
    if (!isRunning) return;
    for (const [id, status] of threadsOf(this.#pid)) this.#latest.set(id, status);
    const seenNs = [...this.#latest.values()].reduce((sum, { cpuNs }) => sum + cpuNs, 0);
    this.#unseenNs = Math.max(0, cpuMs * 1e6 - seenNs);
  }

  /** Time counts from now. */
  start(): void {
    this.look();
    this.#atStart = new Map(this.#latest);
    this.#unseenAtStartNs = this.#unseenNs;
  }

  cpuOf(id: number | undefined): number {
    return this.#latest.get(id ?? 0)?.cpuNs ?? 0;
  }

  /** True for a thread that ran before we attached. */
  isOlder(id: number | undefined): boolean {
    return this.#isAttached && this.#first.has(id ?? 0);
  }

  /** The time of all threads but these and our own. */
  unsampled(sampled: readonly number[]): { runtimeNs: number; othersNs: number } {
    const ids = [...this.#latest]
      .filter(([id, { name }]) => !sampled.includes(id) && !OURS.has(name))
      .map(([id]) => id);
    const helpers = this.#helpers();
    const others = ids.filter((id) => !helpers.has(id));
    const inspector = this.#unnamedInspector(others);
    const sumOf = (each: readonly number[]): number =>
      each.reduce((sum, id) => sum + this.cpuOf(id) - (this.#atStart.get(id)?.cpuNs ?? 0), 0);
    // The process's own figure is rounded down, which the time for each sampled thread covers too.
    const unseenNs = this.#unseenNs - this.#unseenAtStartNs - (sampled.length + 1) * ENDING_NS;
    return {
      runtimeNs: sumOf(ids.filter((id) => helpers.has(id))),
      othersNs: sumOf(others.filter((id) => id !== inspector)) + Math.max(0, unseenNs),
    };
  }

  /** When the preload runs, the program has started no thread yet. */
  #helpers(): Set<number> {
    const isHelper = ([, { name }]: [number, ThreadStatus], i: number): boolean =>
      !this.#isAttached ||
      name.endsWith("V8Worker") ||
      (i < FIRST_THREADS && name !== "libuv-worker");
    return new Set([...this.#first].filter(isHelper).map(([id]) => id));
  }

  /** In Node.js 20 it is the least busy of the nameless threads that ran while we attached. */
  #unnamedInspector(ids: readonly number[]): number | undefined {
    const names = [...this.#first.values()].map(({ name }) => name);
    if (!this.#isAttached || names.includes("InspectorIo")) return undefined;
    const ran = ids.filter((id) => {
      const first = this.#first.get(id);
      return (
        first && first.name !== "libuv-worker" && first.cpuNs < (this.#atStart.get(id)?.cpuNs ?? 0)
      );
    });
    return ran.sort((a, b) => this.cpuOf(a) - this.cpuOf(b)).at(0);
  }
}
