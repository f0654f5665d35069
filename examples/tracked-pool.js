// A pool hides its leaks from the garbage collector's tools: every slot is reachable, in use or
// not. A tracker sees them. Here, bullets that leave the screen are never given back.
//
//   node examples/tracked-pool.js
import { write } from "@profpipe/core";
import { text } from "@profpipe/exporter-text";
import { createTracker } from "@profpipe/recorder";
import { flat } from "@profpipe/reducer-flat";
import { ledger } from "@profpipe/reducer-ledger";
import { from, lastValueFrom } from "rxjs";

const tracker = createTracker({ name: "pools", stackDepth: 2 });

class Pool {
  #spare = [];

  constructor(type, bytesEach) {
    this.type = type;
    this.bytesEach = bytesEach;
  }

  acquire() {
    tracker.allocate(this.type, 1, { bytesEach: this.bytesEach });
    return this.#spare.pop() ?? new Uint8Array(this.bytesEach);
  }

  release(slot) {
    tracker.free(this.type);
    this.#spare.push(slot);
  }
}

const bullets = new Pool("Bullet", 64);
const sparks = new Pool("Spark", 16);

function fire(hits) {
  const bullet = bullets.acquire();
  if (!hits) return; // The leak.
  explode();
  bullets.release(bullet);
}

function explode() {
  const burst = [sparks.acquire(), sparks.acquire(), sparks.acquire()];
  for (const spark of burst) sparks.release(spark);
}

// The ledger sees each call as it happens, so it also knows the peak.
const accounts = lastValueFrom(tracker.pipe(ledger()));
for (let shot = 0; shot < 1000; shot++) fire(shot % 10 !== 0);
tracker.stop();
await write(await accounts, text(), process.stdout);

console.log("\nWhere the bullets came from:\n");
const acquired = tracker
  .results()
  .filter((sum) => sum.type === "Bullet" && sum.action === "allocate");
await write(from(acquired).pipe(flat({ by: "line", metric: "count" })), text(), process.stdout);
