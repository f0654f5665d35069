// The preload records nothing itself: it starts the relay, and holds the program whenever profpipe
// has to act first.
import { ChildProcess } from "node:child_process";
import { channel } from "node:diagnostics_channel";
import { Session } from "node:inspector";
import { constants } from "node:os";
import { join } from "node:path";
import { takeCoverage } from "node:v8";
import {
  getEnvironmentData,
  isMainThread,
  setEnvironmentData,
  threadId,
  Worker,
} from "node:worker_threads";
import { appendNote, leaveNote, REASONS } from "../launch/notes.js";
import { watchChildren, yieldToEnvFiles } from "./children.js";
import { keepScriptsAlive } from "./keep-scripts.js";
import { startMeter } from "./meter.js";
import { noteLoads } from "./note-loads.js";
import {
  METER,
  OPTIONS_FOR_CHILDREN,
  type Requests,
  type Settings,
  STARTED,
  State,
  threadKey,
  VARIABLE,
} from "./protocol.js";
import { restartIfNeeded } from "./restart.js";

/** A relay that has not answered by now has failed to start. */
const START_PATIENCE_MS = 30_000;
/** A worker is reached through the main thread, which may be in a blocking call that waits for it. */
const WORKER_PATIENCE_MS = 2000;
/** The index of the word after the {@link State}, which is 1 while the main thread waits for a child. */
const BLOCKED = 1;

type Ask = <M extends keyof Requests>(method: M, params: Requests[M], patience?: number) => void;

/** A channel that nobody holds may be collected, with its subscribers. */
const workerStarts = channel("worker_threads");

export function main(settings: Settings, sinceMs: number): (() => never) | void {
  if (Reflect.has(process, "permission")) return leaveNote(settings, REASONS.permission);
  const flags = [...process.execArgv, process.env.NODE_OPTIONS].join(" ");
  if (settings.mode === "allocations" && /--heap[-_]prof(\s|$)/.test(flags)) {
    return leaveNote(settings, REASONS.sampler, process.pid);
  }
  if (settings.mode === "cpu") {
    showWaits();
    noteLoads();
  }
  if (!isMainThread) return startWorker(settings);
  const inherited = process.env[OPTIONS_FOR_CHILDREN];
  delete process.env[OPTIONS_FOR_CHILDREN];
  if (inherited !== undefined) process.env.NODE_OPTIONS = inherited;
  return (inherited === undefined && restartIfNeeded(settings)) || start(settings, sinceMs);
}

function start(settings: Settings, sinceMs: number): void {
  const state = new Int32Array(new SharedArrayBuffer(8));
  watchChildren(settings, (isBlocked) => Atomics.store(state, BLOCKED, Number(isBlocked)));
  yieldToEnvFiles(settings);
  // With no flags and no environment, it loads none of the program's own preloads.
  const options = {
    workerData: { path: settings.socket, state },
    execArgv: [],
    env: {},
    stdout: true,
    stderr: true,
  };
  const relay = new Worker(join(__dirname, "record-relay.cjs"), options);
  relay.on("error", () => Atomics.store(state, 0, State.closed)).unref();
  setEnvironmentData(VARIABLE, state);
  if (settings.mode === "allocations") keepScriptsAlive();

  const ask: Ask = (method, params, patience) => {
    if (Atomics.compareExchange(state, 0, State.running, State.waiting) !== State.running) return;
    relay.postMessage({ method, params });
    Atomics.wait(state, 0, State.waiting, patience);
  };
  askBeforeExit(ask, settings);
  askBeforeKill(ask);
  if (settings.mode === "allocations") askBeforeTerminate(ask);
  // Once `new Worker` has returned, the main thread may block, and the worker be out of reach.
  workerStarts.subscribe((message) => {
    const { threadId, constructor } = (message as { worker: Worker }).worker;
    if (constructor.name !== "InternalWorker") ask("Profpipe.worker", { threadId });
  });
  const { pid, argv, execArgv } = process;
  const facts = { pid, script: argv[1], execArgv, hasInspector: hasInspector(settings), sinceMs };
  ask("Profpipe.start", facts, START_PATIENCE_MS);
  if (settings.mode === "allocations") countAllocations(settings, !facts.hasInspector);
}

function startWorker(settings: Settings): void {
  watchChildren(settings, () => {});
  if (settings.mode === "allocations") keepScriptsAlive();
  const state = getEnvironmentData(VARIABLE) as Int32Array | undefined;
  const isRecorded = state && Atomics.load(state, 0) !== State.closed;
  if (settings.mode === "allocations" && isRecorded) countAllocations(settings, true);
  const deadline = Date.now() + WORKER_PATIENCE_MS;
  while (state && !(Symbol.for(STARTED) in globalThis)) {
    const now = Atomics.load(state, 0);
    if (now === State.closed) return;
    if (Date.now() > deadline || Atomics.load(state, BLOCKED) === 1) {
      const message = `a worker of process ${process.pid} began while the main thread was in a blocking call, and is not recorded until that returned.`;
      // The mark may have come just before the main thread blocked.
      if (!(Symbol.for(STARTED) in globalThis)) leaveNote(settings, message);
      return;
    }
    Atomics.wait(state, 0, now, 1);
  }
}

/** V8's samples have no frame for `Atomics.wait`, so importers know this function's name. */
function showWaits(): void {
  const wait = new Proxy(Atomics.wait, {
    apply: function profpipeWait(original, self, args): unknown {
      return Reflect.apply(original, self, args);
    },
  });
  Reflect.set(Atomics, "wait", wait);
}

/** @param isUnheld - The thread does not wait for us at its exit while it can still run code. */
function countAllocations(settings: Settings, isUnheld: boolean): void {
  const meter = startMeter();
  Object.defineProperty(globalThis, Symbol.for(METER), { value: meter });
  const thread = threadKey(process.pid, threadId);
  if (isUnheld) afterExitListeners(() => appendNote(settings, { thread, allocated: meter.stop() }));
}

/** The process that runs `node --test` has none, though those of its test files do. */
function hasInspector({ sites }: Settings): boolean {
  try {
    const session = new Session();
    session.connect();
    // V8 stops tracing allocations when any session ends.
    if (!sites) session.disconnect();
    return true;
  } catch {
    return false;
  }
}

function askBeforeExit(ask: Ask, settings: Settings): void {
  let hasCoverage = Boolean(process.env.NODE_V8_COVERAGE) && hasInspector(settings);
  afterExitListeners(() => {
    // V8 drops coverage when any session ends, and ours ends before Node.js would write it.
    if (hasCoverage) takeCoverage();
    ask("Profpipe.exit", {});
    if (hasCoverage) restartCoverage();
    hasCoverage = false;
  });
}

/** A listener of ours would run before the program's own, and so miss their work. */
function afterExitListeners(act: () => void): void {
  const host = process as unknown as Record<"emit" | "reallyExit", (...args: unknown[]) => unknown>;
  const { emit, reallyExit } = host;
  host.emit = function profpipeEmit(...args) {
    try {
      return emit.apply(this, args);
    } finally {
      if (args[0] === "exit" && "_exiting" in process && process._exiting) act();
    }
  };
  // For an exit listener that calls `process.exit`.
  host.reallyExit = function (...args) {
    act();
    return reallyExit.apply(this, args);
  };
}

/** What Node.js writes at the very end then adds nothing, where it would be counts of a coarser kind. */
function restartCoverage(): void {
  const session = new Session();
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
}

function askBeforeTerminate(ask: Ask): void {
  // eslint-disable-next-line @typescript-eslint/unbound-method -- It is called on its object.
  const { terminate } = Worker.prototype;
  Worker.prototype.terminate = function (...args) {
    ask("Profpipe.terminate", { threadId: this.threadId });
    return terminate.apply(this, args);
  };
}

/** Test runners and pools kill their children when the work is done. */
function askBeforeKill(ask: Ask): void {
  function warn(pid: number, signal: string | number = "SIGTERM"): void {
    const [name] = Object.entries(constants.signals).find((each) => each.includes(signal)) ?? [];
    if (name === undefined || /^SIG(CHLD|CONT|PIPE|STOP|TSTP|URG|USR1|WINCH)$/.test(name)) return;
    ask("Profpipe.kill", { pid });
    const isOwn = pid === 0 || Math.abs(pid) === process.pid;
    if (isOwn && process.listenerCount(name) === 0) ask("Profpipe.exit", {});
  }
  const killProcess = process.kill.bind(process);
  process.kill = (pid, signal) => (warn(Number(pid), signal), killProcess(pid, signal));
  // eslint-disable-next-line @typescript-eslint/unbound-method -- It is called on its object.
  const killChild = ChildProcess.prototype.kill;
  ChildProcess.prototype.kill = function (signal) {
    if (this.pid !== undefined) warn(this.pid, signal);
    return killChild.call(this, signal);
  };
}
