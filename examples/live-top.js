// A program that watches itself: each second, it prints the functions that took the most time.
//
//   node examples/live-top.js [SECONDS]
import { setTimeout as sleep } from "node:timers/promises";
import { write } from "@profpipe/core";
import { text } from "@profpipe/exporter-text";
import { cpuSampler } from "@profpipe/recorder";
import { flat } from "@profpipe/reducer-flat";
import { concatMap, filter, mergeMap, windowTime } from "rxjs";

const cpu = cpuSampler({ frequency: 500 });

const printing = cpu
  .pipe(
    filter((sample) => sample.labels.state !== "idle"),
    windowTime(1000),
    mergeMap((second) => second.pipe(flat({ limit: 5 }))),
    filter((table) => table.total > 0),
    concatMap((table) => write(table, text(), process.stdout)),
  )
  .forEach(() => console.log());

const end = Date.now() + Number(process.argv[2] ?? 3) * 1000;
do {
  countPrimes(300_000);
  buildReport(20_000);
  // Slices are delivered by a timer, so the event loop needs a turn.
  await sleep(10);
} while (Date.now() < end);

cpu.stop();
await printing;

function countPrimes(limit) {
  let count = 0;
  for (let number = 2; number < limit; number++) {
    let divisor = 2;
    while (divisor * divisor <= number && number % divisor !== 0) divisor++;
    if (divisor * divisor > number) count++;
  }
  return count;
}

function buildReport(rows) {
  return JSON.stringify(Array.from({ length: rows }, (_, id) => ({ id, name: `row ${id}` })));
}
