import type { Allocation, Importer, Sample } from "@profpipe/core";
import { MAGIC } from "./header.js";
import { LogReader } from "./reader.js";

const HEADER = new RegExp(`^[ \\t]*${MAGIC}[ \\t]+\\d`, "m");

/** Reads a `.proflog`: CPU samples or allocations, in a text format that any language can write. */
export function logImporter(): Importer<Allocation | Sample> {
  return {
    apiVersion: 1,
    name: MAGIC,
    description: "CPU samples or allocations, one to a line (.proflog)",
    howToCapture:
      "For Zig and Luau, see `profpipe formats zig` and `profpipe formats luau`.\n" +
      "To write one from another language, see docs/reference/interchange.md.",
    whyEmpty: "Nothing was sampled. Run for longer, or sample more often.",
    detect: (head) => HEADER.test(head.text),
    async read(input, out) {
      const reader = new LogReader(input, out);
      await input.lines((line, _number, terminated) => reader.take(line.trim(), terminated));
      reader.finish();
    },
  };
}
