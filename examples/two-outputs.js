// One pass over the input, two outputs. That works even for standard input, which has no second.
// Usage: node two-outputs.js cpu.pb.gz < profile.out
import { read, writeAll } from "@profpipe/core";
import { pprof } from "@profpipe/exporter-pprof";
import { text } from "@profpipe/exporter-text";
import { luauCpu } from "@profpipe/importer-luau";
import { flat } from "@profpipe/reducer-flat";

await writeAll(read("-", luauCpu()), [
  { through: flat({ limit: 5 }), exporter: text(), to: process.stdout },
  { exporter: pprof(), to: process.argv[2] },
]);
