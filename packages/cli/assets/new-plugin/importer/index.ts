import { type Importer, metrics, type Sample } from "@profpipe/core";

// This reads a made-up format, so that there is something that works to start from:
//
//   # my-format profile
//   30 main > parse
//   12 main > render
//   end
const HEADER = "# my-format profile";
const ROW = /^(\d+) (.+)$/;

export default function importer(): Importer<Sample> {
  return {
    apiVersion: 1,
    name: "my-format",
    description: "Stacks with sample counts, one on each line",
    howToCapture: "Say here how a program writes such a file.",
    whyEmpty: "Was the profiler started?",

    // This sees the beginning of every file, of any format, and never its name.
    detect: (head) => head.text.startsWith(HEADER),

    // `input` is already unzipped and decoded. `out` interns frames and stacks.
    async read(input, out) {
      const capture = out.begin({ metrics: [metrics.samples] });
      let ended = false;

      await input.lines((text, _number, terminated) => {
        const line = text.trim();
        if (line === "" || line.startsWith("#")) return;
        ended = line === "end";
        if (ended) return;
        // "truncated" is the error that --partial can get past.
        if (!terminated) input.truncated("the last line is not whole");

        const [, count, names] = ROW.exec(line) ?? input.fail("expected a row such as 12 a > b");
        const frames = names.split(" > ").map((name) => out.frame({ func: { name } }));
        capture.sample({ stack: out.stack(frames), values: [Number(count)] });
      });

      if (!ended) input.truncated('expected a last line that says "end"');
    },
  };
}
