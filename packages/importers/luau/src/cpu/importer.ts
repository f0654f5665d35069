import { type Head, type Importer, metrics, type Sample, type Stack } from "@profpipe/core";
import { COLLECTOR, createFrameReader } from "./frames.js";
import { RecordReader } from "./records.js";
import { includeLine } from "../header.js";
import { runtime } from "../runtime.js";

const LOSES_LEAF =
  "Luau's profiler charges most C functions, and inlined ones, to their caller. profpipe.h tells them apart.";

/**
 * Reads the `profile.out` of `luau --profile`. Time in the collector is the function `GC`, on top
 * of the stack that was allocating, and those samples have the label `state=gc`.
 */
export function luauCpu(): Importer<Sample> {
  return {
    apiVersion: 1,
    name: "luau-cpu",
    runtime: { ...runtime, losesLeaf: LOSES_LEAF },
    description: "Luau CPU profile (profile.out)",
    howToCapture: [
      "For a script: profpipe record -- luau script.luau",
      "Or run luau --profile script.luau, which writes profile.out to the current folder.",
      "In a host, profpipe.h samples time or allocations, with lines, into a profpipe log:",
      `  ${includeLine()}`,
      "  profpipe::CpuSampler sampler; // or profpipe::AllocationSampler",
      '  sampler.start(L, "game.proflog");',
      "  sampler.stop(); // after the work",
    ].join("\n"),
    whyEmpty:
      "The run was probably too short to be sampled. Run longer, or raise the rate with luau --profile=HZ.",
    detect,
    async read(input, out) {
      const capture = out.begin({ metrics: [metrics.time] });
      const running = out.labels({ state: "running" });
      const collecting = out.labels({ state: "gc" });
      const frameOf = createFrameReader(out);
      const outermost = new Set<string>();
      let endsAsOthersDo = true;
      const reader = new RecordReader(input, ({ microseconds, frames }) => {
        const root = frames[frames.length - 1];
        endsAsOthersDo = outermost.size === 0 || outermost.has(root);
        outermost.add(root);
        let stack: Stack = null;
        for (let i = frames.length - 1; i >= 0; i--) stack = out.push(stack, frameOf(frames[i]));
        const labels = frames[0] === COLLECTOR ? collecting : running;
        capture.sample({ stack, labels, values: [microseconds * 1000] });
      });
      const { terminated } = await reader.read(out);
      if (!terminated && !endsAsOthersDo) {
        out.warn("maybe-truncated", "the last stack has no line end and may lack its callers", {
          incomplete: true,
        });
      }
    },
  };
}

const TICKS = /^\d+ /;
const FRAME_END = /,(?:[A-Za-z_]\w*)?,\d+(?:;|$)|(?:GC,GC|\[C\],\w*),(?:;|$)/;
/** How a line of folded stacks ends. */
const WEIGHT_END = /\s[\d.]+$/;

function detect({ text }: Head): boolean | "maybe" {
  const lines = text.split(/[\r\n]+/).map((line) => line.trim());
  const hasFrames = (line: string): boolean => FRAME_END.test(line) && !WEIGHT_END.test(line);
  const records = lines.filter((line) => TICKS.test(line) && hasFrames(line)).length;
  // A lone match in a long text may be a line of some other program's log.
  if (records > 0) return records > 2 || records * 4 >= lines.length || "maybe";
  // Every stack may begin in a chunk whose name has a line break.
  const goesOn = (i: number): boolean => lines.slice(i + 1, i + 5).some(hasFrames);
  return lines.some((line, i) => TICKS.test(line) && goesOn(i)) && "maybe";
}
