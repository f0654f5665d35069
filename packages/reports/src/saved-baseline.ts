import type { Importer } from "@profpipe/core";

const VERSION_KEY = /"baselineVersion"\s*:/;
/** A tool may have reordered the keys, and put a long list of sections first. */
const OTHER_FIRST_KEY = /^\s*\{\s*"(?:metric|unit|by|conditions|sections)"\s*:/;

/** Takes the text of what begins like a saved baseline, unzipped and decoded as any input is. */
export function savedBaseline(onText: (text: string, name: string) => void): Importer {
  return {
    apiVersion: 1,
    name: "baseline",
    detect: (head) => VERSION_KEY.test(head.text) || OTHER_FIRST_KEY.test(head.text),
    async read(input) {
      const lines: string[] = [];
      await input.lines((line) => void lines.push(line));
      onText(lines.join("\n"), input.name);
    },
  };
}
