import { createRandom } from "../../random.js";

const EVENTS = [
  "RunTask",
  "FunctionCall",
  "Layout",
  "UpdateLayoutTree",
  "Paint",
  "MinorGC",
  "FireAnimationFrame",
];
const NODES = 20_000;

const line = (event) => `,\n${JSON.stringify(event)}`;

/**
 * A trace of about so many bytes. As in the Performance panel's, each task has events inside it, and
 * a chunk of 100 samples follows every `tasksPerChunk` tasks. With `Infinity` there are no samples.
 */
export function* chromeTrace(bytes, tasksPerChunk) {
  const random = createRandom(1);
  const who = { pid: 5941, tid: 5941 };
  const profiler = { cat: "disabled-by-default-v8.cpu_profiler", id: "0x1", ph: "P", ...who };
  let ts = 885_464_780;
  yield `{"traceEvents":[${JSON.stringify({ args: { name: "CrRendererMain" }, name: "thread_name", ph: "M", ...who })}`;
  if (tasksPerChunk < Infinity) {
    const nodes = Array.from({ length: NODES }, (_, i) => ({
      callFrame: {
        functionName: `f${i % 3000}`,
        url: "https://example.com/app.js",
        lineNumber: i % 3000,
        columnNumber: 0,
      },
      id: i + 1,
      parent: i > 0 ? 1 + random.below(i) : undefined,
    }));
    yield line({ args: { data: { startTime: ts } }, name: "Profile", ts, ...profiler });
    yield line({
      args: { data: { cpuProfile: { nodes } } },
      name: "ProfileChunk",
      ts,
      ...profiler,
    });
  }

  function span(name, start, dur) {
    const data = { frame: "6F1C2A90D4B3E8771B05C9AE52F3D016", nodeId: random.below(9999) };
    const times = { ts: start, tts: start - 885e6, dur, tdur: dur };
    return line({ args: { data }, cat: "devtools.timeline", name, ph: "X", ...who, ...times });
  }
  function task() {
    const [start, inner] = [ts, 10 + random.below(90)];
    ts += 4 * inner;
    return span(EVENTS[0], start, 3 * inner) + span(random.pick(EVENTS), start + 5, inner);
  }
  function chunk() {
    const hundred = (make) => Array.from({ length: 100 }, make);
    const samples = hundred(() => 1 + Math.floor(NODES * random.next() ** 4));
    const timeDeltas = hundred(() => 150 + random.below(100));
    const lines = samples.map((id) => ((id - 1) % 3000) + 1 + random.below(3));
    const data = { cpuProfile: { samples }, lines, timeDeltas };
    return line({ args: { data }, name: "ProfileChunk", ts: ts++, ...profiler });
  }
  for (let [size, tasks] = [0, 0]; size < bytes; tasks++) {
    const isChunk = tasks >= tasksPerChunk;
    if (isChunk) tasks = -1;
    const text = isChunk ? chunk() : task();
    size += text.length;
    yield text;
  }
  yield "]}\n";
}

/** What `perf script` prints for so many samples in a tree of 50,000 calls of 5,000 functions. */
export function* perfScript(samples) {
  const random = createRandom(1);
  const parents = Array.from({ length: 50_000 }, (_, i) => i - 1 - random.below(Math.ceil(i / 3)));
  const functions = parents.map(() => random.below(5000));
  function call(node, offset) {
    const address = (0x401000 + 0x400 * functions[node] + offset).toString(16).padStart(16);
    return `\t${address} game::System${functions[node]}::update+0x${offset.toString(16)} (/srv/game/bin/server)\n`;
  }
  for (let i = 0; i < samples; i++) {
    const leaf = Math.floor(parents.length * random.next() ** 2);
    let text = `server ${4100 + (i % 4)} [00${i % 4}] ${(1224 + i / 4000).toFixed(6)}:    1001001 cpu-clock:u: \n`;
    text += call(leaf, 4 * random.below(16));
    for (let node = parents[leaf]; node >= 0; node = parents[node])
      text += call(node, 8 * (node % 4));
    yield `${text}\n`;
  }
}
