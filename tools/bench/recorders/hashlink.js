import { execFileSync } from "node:child_process";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { hashlinkClass } from "@profpipe/importer-hashlink";
import { profpipe } from "../measure.js";

// Tracking is several times slower, so it gets less work.
const ROUNDS = { cpu: "200", tracking: "50" };

function compile(program, ...flags) {
  const sources = [import.meta.dirname, dirname(fileURLToPath(hashlinkClass))];
  const paths = sources.flatMap((folder) => ["-cp", folder]);
  execFileSync("haxe", [...paths, "-main", "Workload", "-hl", program, ...flags]);
  return program;
}

export const cases = [
  {
    name: "record-hashlink-cpu",
    needs: "hl",
    prepare({ hl }, folder) {
      const plain = [hl, compile(join(folder, "plain.hl")), ROUNDS.cpu];
      return {
        plain,
        recorded: profpipe("record", "-o", join(folder, "cpu.dump"), "--", ...plain),
      };
    },
  },
  {
    name: "record-hashlink-tracking",
    needs: "hl",
    prepare({ hl }, folder) {
      const tracking = compile(join(folder, "tracking.hl"), "-D", "track");
      return {
        plain: [hl, compile(join(folder, "plain.hl")), ROUNDS.tracking],
        recorded: [hl, tracking, ROUNDS.tracking, join(folder, "track.dump")],
      };
    },
  },
];
