// `profpipe record` has Node.js load this before the program. It profiles the main thread, and
// saves the capture however the program ends.
"use strict";

const { rmSync, writeFileSync, writeSync } = require("node:fs");
const { Session } = require("node:inspector");
const Module = require("node:module");
const { saveAtEnd } = require("./record-signals.cjs");

if (process.env.PROFPIPE_RECORD !== undefined) record(JSON.parse(process.env.PROFPIPE_RECORD));

function record({ nodeOptions, ...recording }) {
  // With the environment as it was, child processes and workers are not recorded.
  delete process.env.PROFPIPE_RECORD;
  if (nodeOptions === undefined) delete process.env.NODE_OPTIONS;
  else process.env.NODE_OPTIONS = nodeOptions;

  let stop;
  function save() {
    const stopOnce = stop;
    stop = undefined;
    try {
      if (stopOnce) writeFileSync(recording.capture, JSON.stringify(stopOnce()));
    } catch (error) {
      // An error from here would change the program's exit status.
      writeSync(2, `profpipe: cannot save the capture: ${error.message}\n`);
      rmSync(recording.capture, { force: true });
    }
  }

  saveAtEnd(save);
  stop = startProfiler(recording);
}

/** Returns the function that stops it and gives the profile. */
function startProfiler({ mode, frequency, sampleBytes }) {
  // A session within the thread opens no port, and answers before `post` returns.
  const session = new Session();
  session.connect();
  function post(method, parameters) {
    let answer;
    session.post(method, parameters, (error, result) => (answer = { error, result }));
    if (answer.error) throw answer.error;
    return answer.result;
  }

  if (mode === "cpu") {
    post("Profiler.enable");
    post("Profiler.setSamplingInterval", { interval: Math.max(1, Math.round(1e6 / frequency)) });
    post("Profiler.start");
    return () => withoutOwnFrames(post("Profiler.stop").profile);
  }
  keepScriptsAlive();
  post("HeapProfiler.startSampling", {
    samplingInterval: sampleBytes,
    includeObjectsCollectedByMajorGC: true,
    includeObjectsCollectedByMinorGC: true,
  });
  return () => post("HeapProfiler.stopSampling").profile;
}

/**
 * V8 looks up where functions are only when sampling stops, and a script that exports nothing may
 * have been collected by then. An error holds the functions on its stack, so one is kept from each
 * module's first `require`. A getter does that without a frame of ours in the profile.
 */
function keepScriptsAlive() {
  const kept = new Map();
  let original = Module.prototype.require;
  Object.defineProperty(Module.prototype, "require", {
    configurable: true,
    enumerable: true,
    get() {
      if (!kept.has(this.id)) kept.set(this.id, new Error());
      return original;
    },
    set(value) {
      if (this === Module.prototype) original = value;
      else
        Object.defineProperty(this, "require", {
          value,
          configurable: true,
          enumerable: true,
          writable: true,
        });
    },
  });
}

/** The first and last ticks catch us starting and stopping. They go to V8's own `(program)`. */
function withoutOwnFrames(profile) {
  const own = new Set();
  // V8 lists a node before its children.
  for (const { id, callFrame, children = [] } of profile.nodes) {
    if (/\/record-(preload|signals)\.cjs$/.test(callFrame.url)) own.add(id);
    if (own.has(id)) for (const child of children) own.add(child);
  }
  const nodes = profile.nodes.filter(({ id }) => !own.has(id));
  for (const node of nodes) node.children &&= node.children.filter((id) => !own.has(id));

  const [root] = nodes;
  const program = {
    id: profile.nodes.reduce((most, { id }) => Math.max(most, id), 0) + 1,
    callFrame: { ...root.callFrame, functionName: "(program)" },
    hitCount: profile.samples.filter((id) => own.has(id)).length,
  };
  nodes.push(program);
  (root.children ??= []).push(program.id);
  return {
    ...profile,
    nodes,
    samples: profile.samples.map((id) => (own.has(id) ? program.id : id)),
  };
}
