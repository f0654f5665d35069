// Saves the capture before a signal kills the recorded program, and changes nothing for a program
// that handles the signal itself.
//
// A stand-in listens for each signal for just as long as the program does not. Listeners run only
// between tasks, so for a program in a long loop there is a watchdog: a thread that hears of the
// signal from `profpipe record`, and interrupts the main thread through the inspector.
"use strict";

const { constants } = require("node:os");
const { isMainThread, Worker, workerData } = require("node:worker_threads");

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];
/** The name under which the watchdog finds the main thread's side of the work. */
const HOOK = "profpipe.record";
/** The pipe on which `profpipe record` writes `SIGNAL MILLISECONDS`. */
const SIGNAL_PIPE = 3;

/** The values of `shared.phase`. Whoever moves it on from `running` ends the process. */
const Phase = { running: 0, interrupting: 1, saving: 2, saved: 3 };

/** A `once` listener is gone when it has run, so one that went this recently may have had the signal. */
const RECENT_MS = 500;
/** The inspector cannot interrupt a blocking system call, and the program must still end. */
const PATIENCE_MS = 5000;

/** Calls `save` when the process is about to end. It may be called again after that. */
function saveAtEnd(save) {
  const shared = {
    phase: new Int32Array(new SharedArrayBuffer(4)),
    /** By signal, since when the program has had no listener; Infinity while it has one. */
    unhandledSince: new Float64Array(new SharedArrayBuffer(8 * SIGNALS.length)),
  };
  const kill = process.kill.bind(process);
  const isUnhandled = (signal) => shared.unhandledSince[SIGNALS.indexOf(signal)] < Infinity;
  let isEnding = false;

  function saveAndStepAside() {
    isEnding = true;
    Atomics.store(shared.phase, 0, Phase.saving);
    save();
    for (const signal of SIGNALS) process.off(signal, standIn);
  }

  function standIn(signal, number) {
    // Without a number it is no signal, but a call of `process.emit`.
    if (number === undefined) return;
    if (claim(shared, Phase.saving)) {
      saveAndStepAside();
      kill(process.pid, signal);
    } else {
      // The watchdog was first. Waiting gives it its turn, and keeps the program from going on.
      Atomics.wait(shared.phase, 0, Phase.interrupting, PATIENCE_MS);
    }
  }

  for (const signal of SIGNALS) process.on(signal, standIn);
  process.on("newListener", (event, listener) => {
    if (!SIGNALS.includes(event) || listener === standIn) return;
    shared.unhandledSince[SIGNALS.indexOf(event)] = Infinity;
    // The new listener is not yet added, and Node.js stops catching a signal that has none.
    process.nextTick(() => isUnhandled(event) || process.off(event, standIn));
  });
  process.prependListener("removeListener", (event) => {
    if (!SIGNALS.includes(event) || isEnding) return;
    if (process.listeners(event).some((listener) => listener !== standIn)) return;
    shared.unhandledSince[SIGNALS.indexOf(event)] = Date.now();
    if (process.listenerCount(event) === 0) process.on(event, standIn);
  });
  process.on("exit", saveAndStepAside);

  // A program that signals itself expects to die on that line.
  process.kill = (pid, signal = "SIGTERM") => {
    const name = SIGNALS.find((each) => each === signal || constants.signals[each] === signal);
    if (name && isUnhandled(name) && [process.pid, 0].includes(Number(pid))) {
      saveAndStepAside();
    }
    return kill(pid, signal);
  };

  Object.defineProperty(process, Symbol.for(HOOK), {
    value() {
      saveAndStepAside();
      Atomics.store(shared.phase, 0, Phase.saved);
      Atomics.notify(shared.phase, 0);
      Atomics.wait(shared.phase, 0, Phase.saved, PATIENCE_MS);
    },
  });
  startWatchdog(shared);
}

function claim(shared, phase) {
  return Atomics.compareExchange(shared.phase, 0, Phase.running, phase) === Phase.running;
}

function startWatchdog(shared) {
  const options = {
    workerData: { [HOOK]: shared },
    execArgv: [],
    env: {},
    stdout: true,
    stderr: true,
  };
  // Without a watchdog, a signal only has to wait for the end of the loop.
  new Worker(__filename, options).on("error", () => {}).unref();
}

function watch(shared) {
  const input = new (require("node:net").Socket)({ fd: SIGNAL_PIPE, writable: false });
  require("node:readline")
    .createInterface({ input })
    .on("line", (line) => {
      const [signal, time] = line.split(" ");
      const isUnhandled = shared.unhandledSince[SIGNALS.indexOf(signal)] < time - RECENT_MS;
      if (isUnhandled && claim(shared, Phase.interrupting)) interrupt(shared, signal);
    });
}

function interrupt({ phase }, signal) {
  const session = new (require("node:inspector").Session)();
  session.connectToMainThread();
  session.post("Runtime.evaluate", { expression: `process[Symbol.for("${HOOK}")]()` });
  Atomics.wait(phase, 0, Phase.interrupting, PATIENCE_MS);
  Atomics.wait(phase, 0, Phase.saving);
  process.kill(process.pid, Atomics.load(phase, 0) === Phase.saved ? signal : "SIGKILL");
}

if (!isMainThread && workerData?.[HOOK]) watch(workerData[HOOK]);

module.exports = { saveAtEnd };
