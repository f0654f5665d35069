// Loads a snapshot once and asks `why` again and again. Prints the milliseconds of each question.
// Usage: node heap-why.js SNAPSHOT
import assert from "node:assert/strict";
import { read } from "@profpipe/core";
import { v8HeapSnapshot } from "@profpipe/importer-v8";
import { why } from "@profpipe/reducer-heap";
import { from, lastValueFrom, toArray } from "rxjs";

const events = await lastValueFrom(read(process.argv[2], v8HeapSnapshot()).pipe(toArray()));
const times = {};

async function ask(label, options, isMeant) {
  const start = performance.now();
  const { count, rows } = await lastValueFrom(from(events).pipe(why({ ...options, limit: 20 })));
  times[label] = performance.now() - start;
  assert.equal(count, events.filter(isMeant).length);
  return rows[0];
}

const byClass = (label, name) => ask(label, { class: name }, (event) => event.class === name);
const byId = (label, id) => ask(label, { id }, ({ heap, index }) => heap.id(index) === id);

const session = await byClass("first", "Session");
const order = await byClass("large class", "Order");
await byClass("small class", "Map");
await ask("all strings", { type: "string" }, ({ type }) => type === "string");
// Ids and holders are indexed for the first question that needs them.
await byId("first id", session.id);
await byId("further id", order.id);
console.log(JSON.stringify(times));
