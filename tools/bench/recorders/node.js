import { join } from "node:path";
import { recordCase } from "./record-case.js";

const script = join(import.meta.dirname, "node-work.js");
const node = (work) => [process.execPath, script, work];

export const cases = [
  recordCase("record-node-json", node("json")),
  recordCase("record-node-tsc", node("tsc")),
  {
    name: "record-node-cpu-prof",
    prepare: (_, folder) => ({
      plain: node("tsc"),
      recorded: [process.execPath, "--cpu-prof", `--cpu-prof-dir=${folder}`, script, "tsc"],
    }),
  },
  recordCase("record-node-allocations", node("tsc"), "--allocations"),
];
