import { join } from "node:path";
import { profpipe } from "../measure.js";
import { recordCase } from "./record-case.js";

const script = join(import.meta.dirname, "node-work.js");
const node = (work) => [process.execPath, script, work];

/** Fifty clients ask a service that makes ten queries in series for each request. */
function serviceCase(name, queryMs, requests, ...flags) {
  const driver = join(import.meta.dirname, "node-service.js");
  const plain = [process.execPath, driver, String(queryMs), String(requests)];
  return {
    name,
    prepare: (_, folder) => ({
      plain,
      recorded: [...plain, ...profpipe("record", ...flags, "-o", join(folder, "capture"), "--")],
    }),
  };
}

/** Both sides take heap dumps. Each round needs a folder that has none yet. */
function sitesCase(name, work) {
  const script = 'folder=$1; shift; rm -rf "$folder"; exec "$@"';
  return {
    name,
    prepare(_, folder) {
      const dumps = join(folder, "dumps");
      const record = (...flags) => [
        ...["sh", "-c", script, "sh", dumps],
        ...profpipe("record", "--heap", ...flags, "-o", dumps, "--", ...node(work)),
      ];
      return { plain: record(), recorded: record("--allocations") };
    },
  };
}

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
  sitesCase("record-node-sites-json", "json"),
  sitesCase("record-node-sites-parse", "parse"),
  serviceCase("record-node-waits", 5, 2000, "--waits"),
  serviceCase("record-node-saturated", 0, 10_000),
  serviceCase("record-node-saturated-waits", 0, 10_000, "--waits"),
];
