// Programs that define `step(n)`. Each leak has what its rows must say, worst first: the holder,
// what it gained, and its callbacks and parts, with " | " between them.

export interface Program {
  readonly name: string;
  readonly code: string;
  readonly only?: "node" | "page";
  readonly rows: readonly RegExp[];
}

const leak = (name: string, code: string, ...rows: RegExp[]): Program => ({ name, code, rows });
const only = (host: Program["only"], programs: Program[]) =>
  programs.map((program) => ({ ...program, only: host }));

export const LEAKS: Program[] = [
  leak(
    "an array",
    `const all = []; function step(n) { all.push(new Item(n)); }`,
    /^all \| 400 × Item/,
  ),
  leak(
    "a Map",
    `const byId = new Map(); function step(n) { byId.set("id" + n, new Item(n)); }`,
    /^byId \| 400 × Item/,
  ),
  leak(
    "a Set",
    `const seen = new Set(); function step(n) { seen.add(new Item(n)); }`,
    /^seen \| 400 × Item/,
  ),
  leak(
    "an object as a map",
    `const byName = {}; function step(n) { byName["user" + n] = new Item(n); }`,
    /^byName \| 400 × Item/,
  ),
  leak(
    "a global",
    `globalThis.app = { log: [] }; function step(n) { app.log.push(new Item(n)); }`,
    /^(globalThis\.)?app\.log \| 400 × Item/,
  ),
  leak(
    "globals by accident",
    `function step(n) { globalThis["tmp" + n] = new Item(n); }`,
    /^globalThis \| 400 × Item/,
  ),
  leak(
    "a static field",
    `class Pool { static all = []; } function step(n) { Pool.all.push(new Item(n)); }`,
    /^Pool(\{.*\})?\.all \| 400 × Item/,
  ),
  leak(
    "a private field",
    `class Store { #rows = []; add(row) { this.#rows.push(row); } } const store = new Store(); function step(n) { store.add(new Item(n)); }`,
    /^store\.#rows \| 400 × Item/,
  ),
  leak(
    "a memo in a closure",
    `const memoize = (f) => { const memo = new Map(); return (n) => memo.get(n) ?? memo.set(n, f(n)).get(n); }; const load = memoize((n) => new Item(n)); function step(n) { load(n); }`,
    /^load\{.*\}\.memo \| 400 × Item/,
  ),
  leak(
    "a linked list",
    `let head = null; function step(n) { head = { next: head, item: new Item(n) }; }`,
    /^head \| 400 × Object/,
  ),
  leak(
    "a chain of closures",
    `let retry = () => {}; function step(n) { const previous = retry, item = new Item(n); retry = function again() { return [previous, item]; }; }`,
    /^retry\{again .* \| 400 × again/,
  ),
  leak(
    "lists within a list",
    `const rooms = Array.from({ length: 20 }, () => ({ history: [] })); function step(n) { rooms[n % 20].history.push(new Item(n)); }`,
    /^rooms\[\*\]\.history \| 400 × Item/,
  ),
  leak(
    "a string that grows",
    `const log = { text: "" }; function step(n) { log.text += String(n).repeat(100); }`,
    /^log\.text/,
  ),
  leak(
    "buffers",
    `const chunks = []; function step() { chunks.push(new Uint8Array(4096)); }`,
    /^chunks \| 400 × Uint8Array/,
  ),
  leak(
    "bound functions",
    `const hooks = []; function render() {} function step(n) { hooks.push(render.bind(new Item(n))); }`,
    /^hooks \| 400 × bound render/,
  ),
  leak(
    "a WeakMap whose keys are kept",
    `const keys = [], extra = new WeakMap(); function step(n) { const key = {}; keys.push(key); extra.set(key, new Item(n)); }`,
    /^keys \| 400 × Object/,
  ),
  leak(
    "reactions to a promise that never settles",
    `const ready = new Promise(() => {}); function step(n) { const item = new Item(n); ready.then(function onReady() { return item; }); }`,
    /^ready\b.*onReady/,
  ),
  leak(
    "a local of a generator",
    `function* collect() { const kept = []; for (;;) kept.push(yield); } const sink = collect(); function step(n) { sink.next(new Item(n)); }`,
    /^sink\{collect .* \| 400 × Item/,
  ),
  leak(
    "a list that grows as a queue drains",
    `const jobs = { queue: Array.from({ length: 600 }, (_, n) => new Item(n)), done: [] }; function step(n) { jobs.queue.pop(); jobs.done.push(new Item(n)); }`,
    /^jobs\.done \| 400 × Item/,
  ),
  leak(
    "a list that takes what a queue had",
    `const jobs = { queue: Array.from({ length: 600 }, (_, n) => new Item(n)), done: [] }; function step(n) { jobs.done.push({ job: jobs.queue.pop(), result: new Item(n) }); }`,
    /^jobs\.done \| 400 × Object/,
  ),
  leak(
    "intervals",
    `function step(n) { const item = new Item(n); setInterval(function poll() { return item; }, 1e7); }`,
    /^(node:timers\.|globalThis\["<timers>"\]).* \| .*poll/,
  ),
  leak(
    "timeouts of many lengths",
    `function step(n) { const item = new Item(n); setTimeout(function expire() { return item; }, 1e7 + n); }`,
    /^(node:timers\.|globalThis\["<timers>"\]).* \| .*expire/,
  ),
  leak(
    "listeners of an EventTarget",
    `const bus = new EventTarget(); function step(n) { const item = new Item(n); bus.addEventListener("change", function onChange() { return item; }); }`,
    /^bus\b.* \| .*onChange/,
  ),
  leak(
    "listeners of an AbortSignal",
    `const { signal } = new AbortController(); function step(n) { const item = new Item(n); signal.addEventListener("abort", function onAbort() { return item; }); }`,
    /^signal\b.* \| .*onAbort/,
  ),

  leak(
    "intervals that share one callback",
    `function poll() {} function step() { setInterval(poll, 1e7); }`,
    /^(node:timers\.|globalThis\["<timers>"\]).* \| .*poll/,
  ),
  leak(
    "a list that a queue drains into exactly",
    `const queue = Array.from({ length: 600 }, (_, n) => new Item(n)), done = []; function step(n) { queue.pop(); if (n >= 200) done.push(new Item(n)); }`,
    /^done \| 400 × Item/,
  ),

  ...only("node", [
    leak(
      "listeners of an EventEmitter",
      `const clock = new (require("events"))(); function step(n) { const item = new Item(n); clock.on("tick", function onTick() { return item; }); }`,
      /^clock\._events\.tick \| 400 × onTick/,
    ),
    leak(
      "listeners of the process",
      `function step(n) { const item = new Item(n); process.on("exit", function onExit() { return item; }); }`,
      /^process\._events\.exit \| 400 × onExit/,
    ),
    leak(
      "a module's export",
      `export const sessions = new Map(); function step(n) { sessions.set(n, new Item(n)); }`,
      /^sessions \| 400 × Item/,
    ),
    leak(
      "the ES module cache",
      `import fs from "node:fs"; fs.writeFileSync("page.mjs", "export const rows = new Array(500).fill(0);"); function step(n) { return import("./page.mjs?v=" + n); }`,
      /^node:internal\/modules\/esm\/loader\.\w+\.loadCache \|/,
    ),
    leak(
      "children of a CommonJS module",
      `require("fs").writeFileSync("page.cjs", "exports.rows = new Array(500).fill(0);"); function step() { require("./page.cjs"); delete require.cache[require.resolve("./page.cjs")]; }`,
      /^process\.mainModule\.children \| 400 × Module/,
    ),
    leak(
      "a stream that nobody reads",
      `const out = new (require("stream").PassThrough)({ objectMode: true }); function step(n) { out.write(new Item(n)); }`,
      /^out\._writableState\b/,
    ),
    leak(
      "open servers",
      `function step(n) { const item = new Item(n); require("net").createServer(function onConnection() { return item; }).listen(0, "127.0.0.1"); }`,
      /400 × Node \/ TCPServerWrap/,
    ),
  ]),

  ...only("page", [
    leak(
      "detached elements in a list",
      `const removed = []; function step() { const row = document.createElement("tr"); row.innerHTML = "<td>a<td>b"; document.body.append(row); row.remove(); removed.push(row); }`,
      /^removed \| 400 × Detached <tr>/,
    ),
    leak(
      "elements that pile up in the document",
      `function step(n) { const row = document.createElement("li"); row.item = new Item(n); document.body.append(row); }`,
      /^globalThis\.document \| 400 × <li>/,
    ),
    leak(
      "observers",
      `function step(n) { const item = new Item(n); new MutationObserver(function onMutation() { return item; }).observe(document.body, { childList: true }); }`,
      /onMutation/,
    ),
    leak(
      "detached views behind two listeners and a timer",
      `function view(n) { const el = document.createElement("div"); for (let i = 0; i < n; i++) el.append(document.createElement("p")); document.body.append(el); return el; }
      function modal() { const el = view(20); addEventListener("resize", function onResize() { el.hidden = true; }); el.remove(); }
      function menu() { const el = view(15); addEventListener("keydown", function onKey() { el.hidden = true; }); el.remove(); }
      function toast() { const el = view(10); setInterval(function tick() { el.hidden = true; }, 1e7); el.remove(); }
      function step() { modal(); menu(); toast(); }`,
      /400 × onResize.*Detached <div>.*Detached <p>/,
      /400 × onKey.*Detached <div>.*Detached <p>/,
      /400 × tick.*Detached <div>.*Detached <p>/,
    ),
  ]),
];

const sound = (name: string, code: string): Program => ({ name, code, rows: [] });

export const SOUND: Program[] = [
  sound("garbage alone", `function step(n) { return JSON.parse(JSON.stringify(new Item(n))); }`),
  sound("a ring buffer", `const recent = []; function step(n) { recent[n % 100] = new Item(n); }`),
  sound(
    "a bounded cache",
    `const cache = new Map(); function step(n) { cache.set("k" + n, new Item(n)); if (cache.size > 100) cache.delete(cache.keys().next().value); }`,
  ),
  sound(
    "a WeakMap whose keys die",
    `const extra = new WeakMap(); function step(n) { extra.set({}, new Item(n)); }`,
  ),
  sound(
    "timers that are cleared",
    `const live = []; function step(n) { const item = new Item(n); live.push(setInterval(() => item, 1e7)); if (live.length > 50) clearInterval(live.shift()); }`,
  ),
  sound(
    "listeners that are removed",
    `const bus = new EventTarget(), live = []; function step(n) { const item = new Item(n), listener = () => item; bus.addEventListener("change", listener); live.push(listener); if (live.length > 50) bus.removeEventListener("change", live.shift()); }`,
  ),
  sound(
    "promises that settle",
    `async function step(n) { const item = new Item(n); await Promise.all([item, Promise.resolve(item).then((each) => each.data)]); }`,
  ),
  sound(
    "objects that move from list to list",
    `const jobs = { queue: Array.from({ length: 600 }, (_, n) => new Item(n)), done: [] }; function step() { if (jobs.queue.length > 0) jobs.done.push(jobs.queue.pop()); }`,
  ),
  sound(
    "a table under a new name each time",
    `const state = {}; function step(n) { delete state["v" + (n - 1)]; state["v" + n] = Array.from({ length: 100 }, (_, i) => new Item(i)); }`,
  ),
  sound(
    "two buffers that swap",
    `let front = Array.from({ length: 300 }, (_, n) => new Item(n)), back = []; function step(n) { if (n === 300) [front, back] = [back, front]; }`,
  ),
  ...only("node", [
    sound(
      "an HTTP server",
      `const http = require("http"); const server = http.createServer((_, reply) => reply.end(JSON.stringify(new Item(1)))).listen(0, "127.0.0.1"); const listening = require("events").once(server, "listening"); async function step() { await listening; await new Promise((done) => http.get({ host: "127.0.0.1", port: server.address().port }, (reply) => reply.resume().on("end", done))); }`,
    ),
  ]),
  ...only("page", [
    sound(
      "a list that is drawn again",
      `const list = document.body.appendChild(document.createElement("ul")); function step(n) { list.replaceChildren(...Array.from({ length: 20 }, () => { const row = document.createElement("li"); row.onclick = () => n; return row; })); }`,
    ),
  ]),
];
