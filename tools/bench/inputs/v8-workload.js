// Fills the heap with sessions of about 90 objects each, and has V8 write a snapshot of it.
// Before each further snapshot, it leaks a hundredth more.
// Usage: node v8-workload.js SESSIONS FILE...
import { EventEmitter } from "node:events";
import { writeHeapSnapshot } from "node:v8";

const bus = new EventEmitter().setMaxListeners(0);
const settings = new WeakMap();

class Order {
  constructor(session, number) {
    this.summary = JSON.stringify({ session, number, note: "an order of no importance" });
  }
}

class Session {
  constructor(id) {
    this.orders = Array.from({ length: 20 }, (_, number) => new Order(id, number));
    settings.set(this, { weights: new Array(64).fill(0.5) });
    bus.on("refresh", () => this.orders.length + settings.get(this).weights.length);
  }
}

const [sessions, ...files] = process.argv.slice(2);
let id = 0;
for (const [round, file] of files.entries()) {
  while (id < (sessions * (100 + round)) / 100) new Session(id++);
  writeHeapSnapshot(file);
}
