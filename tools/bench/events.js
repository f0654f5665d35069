// Ten million events on 2,000 stacks: `node events.js pipeline`, or `bare` for RxJS alone.
import { hide } from "@profpipe/operators";
import { flat } from "@profpipe/reducer-flat";
import { foldRecursion } from "@profpipe/reducer-recursion";
import { map, Observable, reduce } from "rxjs";
import { randomSamples } from "./inputs/stacks.js";

const EVENTS = 10_000_000;
const distinct = randomSamples(2000);

// Each event is a new object, as it is when an importer makes it.
const events = new Observable((subscriber) => {
  for (let i = 0, at = 0; i < EVENTS; i++, at = (at + 761) % distinct.length) {
    const { kind, origin, stack, labels, values, timestamp } = distinct[at];
    subscriber.next({ kind, origin, stack, labels, values, timestamp });
  }
  subscriber.complete();
});

const totals =
  process.argv[2] === "bare"
    ? events.pipe(reduce((sum, { values }) => sum + values[0], 0))
    : events.pipe(
        hide(/^runtime\./),
        foldRecursion(),
        flat(),
        map(({ total }) => total),
      );

const start = performance.now();
totals.subscribe((total) => {
  console.log(JSON.stringify({ total, seconds: (performance.now() - start) / 1000 }));
});
