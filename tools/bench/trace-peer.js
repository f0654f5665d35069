// JSON.parse of a trace, and no more than it takes to check our answer: the samples, or else the tasks' time.
import { readFileSync } from "node:fs";

const { traceEvents } = JSON.parse(readFileSync(process.argv[2], "utf8"));
let [samples, time, end] = [0, 0, 0];
for (const { args, ph, ts, dur } of traceEvents) {
  samples += args.data?.cpuProfile?.samples?.length ?? 0;
  if (ph === "X" && ts >= end) [time, end] = [time + dur * 1000, ts + dur];
}
console.log(samples || time);
