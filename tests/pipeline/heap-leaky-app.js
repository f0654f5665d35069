// usage: node heap-leaky-app.js leaky|sound
// Writes three snapshots. Either way a log and a cache churn; only `leaky` also leaks.
import { writeHeapSnapshot } from "node:v8";

class Session {
  constructor(id) {
    this.data = new Array(40).fill(id);
    this.token = ["SECRET", id].join("-");
  }
}

const word = (n) => [...String(n * 7919)].map((digit) => "abcdefghij"[digit]).join("");
const app = {
  recent: [],
  cache: new Map(),
  sessions: new Map(),
  byName: {},
  queue: [],
  index: { all: new Set() },
  rooms: Array.from({ length: 20 }, () => ({ history: [] })),
  samples: [],
  head: null,
  callback: () => {},
  wake: () => {},
};

export const exported = new Map();

async function consume() {
  const seen = [];
  for (;;) seen.push(await new Promise((resolve) => (app.wake = resolve)));
}

function churn(n) {
  app.recent[n % 100] = { text: word(n), session: new Session(n) };
  app.cache.set(word(n), new Session(n));
  if (app.cache.size > 200) app.cache.delete(app.cache.keys().next().value);
}

function leakTimer(session) {
  setInterval(function poll() {
    return session;
  }, 1e6).unref();
}

function leakClosure(session, previous) {
  app.callback = function retry() {
    return [previous, session];
  };
}

function leak(n) {
  app.sessions.set(`user ${n}`, new Session(n));
  exported.set(n, new Session(n));
  app.byName[word(n)] = new Session(n);
  app.head = { next: app.head, session: new Session(n) };
  app.rooms[n % 20].history.push(new Session(n));
  app.samples.push(n + 0.1, n + 0.2, n + 0.3, n + 0.4);
  app.queue.push(new Session(n));
  app.index.all.add(app.queue.at(-1));
  app.wake(new Session(n));
  leakTimer(new Session(n));
  leakClosure(new Session(n), app.callback);
}

async function main(mode) {
  consume();
  for (let round = 1, n = 0; round <= 3; round++) {
    for (; n < round * 300; n++) {
      churn(n);
      if (mode === "leaky") await leak(n);
    }
    writeHeapSnapshot(`${mode}-${round}.heapsnapshot`);
    await new Promise((resolve) => setTimeout(resolve));
  }
}

main(process.argv[2]);
