import { join } from "node:path";
import { profpipe } from "../measure.js";

const script = join(import.meta.dirname, "node-work.js");

function recordCase(name, work, ...flags) {
  const plain = [process.execPath, script, work];
  return {
    name,
    prepare: (_, folder) => ({
      plain,
      recorded: profpipe("record", ...flags, "-o", join(folder, "capture"), "--", ...plain),
    }),
  };
}

export const cases = [
  recordCase("record-node-json", "json"),
  recordCase("record-node-tsc", "tsc"),
  {
    name: "record-node-cpu-prof",
    prepare: (_, folder) => ({
      plain: [process.execPath, script, "tsc"],
      recorded: [process.execPath, "--cpu-prof", `--cpu-prof-dir=${folder}`, script, "tsc"],
    }),
  },
  recordCase("record-node-allocations", "tsc", "--allocations"),
];
