import type { CaptureWriter, Head, Importer, Labels, Sample } from "@profpipe/core";
import { costsOf, type Symbolizer } from "./costs.js";
import type { Part, Place } from "./part.js";
import { readParts } from "./parts.js";

/** What is known of a part beyond what the file says. */
export interface PartDescription {
  readonly labels?: Labels;
  /** Names code that was compiled as the program ran. */
  readonly symbolize?: Symbolizer;
  /** To read instead of the part's own. */
  readonly places?: readonly Place[];
}

/** Options of {@link callgrind}. */
export interface CallgrindOptions {
  /** Is called with each part, in order. */
  readonly describe?: (part: Part) => PartDescription;
}

/**
 * Reads the files of Valgrind's Callgrind and Cachegrind, and of profilers that write their format.
 * The event `Ir` is the metric `instructions`, and the others keep their names.
 *
 * @example
 * ```ts
 * read("callgrind.out.4242", callgrind()).pipe(flat({ limit: 10 }));
 * ```
 */
export function callgrind({ describe }: CallgrindOptions = {}): Importer<Sample> {
  return {
    apiVersion: 1,
    name: "callgrind",
    description: "A profile of Valgrind's Callgrind or Cachegrind",
    howToCapture:
      "Run `valgrind --tool=callgrind PROGRAM`. `profpipe record --count` does that, and names the code of Node.js and Julia too.",
    whyEmpty:
      "Collection was probably off throughout, as with a --toggle-collect that matches nothing.",
    detect,
    async read(input, out) {
      let first: { events: string; capture: CaptureWriter } | undefined;
      await readParts(input, out, (part) => {
        const events = part.events.join(" ");
        const metrics = part.events.map((name) => ({
          name: name === "Ir" ? "instructions" : name,
          unit: "count",
        }));
        first ??= { events, capture: out.begin({ metrics }) };
        if (events !== first.events) input.fail(`expected the events ${first.events} in each part`);
        const { labels, symbolize, places = part.places } = describe?.(part) ?? {};
        const all = out.labels({ ...labelsOf(part), ...labels });
        first.capture.calls(costsOf(places, out, symbolize), all);
      });
    },
  };
}

function detect({ text }: Head): boolean {
  const hasEvents = /^[ \t]*events:[ \t]*[a-z]/im.test(text);
  return (
    /^\s*# callgrind format\s/.test(text) ||
    (hasEvents && /^[ \t]*(?:fn=|creator: callgrind)/m.test(text))
  );
}

function labelsOf({ header }: Part): Labels {
  const numberOf = (key: string): number | undefined => Number(header.get(key)) || undefined;
  return {
    // The command's arguments may be private.
    process: header.get("cmd")?.split(" ")[0].split("/").at(-1),
    pid: numberOf("pid"),
    thread: numberOf("thread"),
    part: numberOf("part"),
  };
}
