import type { Head, Importer, Sample } from "@profpipe/core";
import { EventScanner } from "./event-scanner.js";
import { Trace } from "./trace.js";

/** Options of {@link chromeTrace}. */
export interface ChromeTraceOptions {
  /** Arguments to add to the names of the events that have them, joined by commas: `path,detail`. */
  readonly eventArgs?: string;
}

/**
 * Reads a trace in Chrome's JSON format: its CPU profiles or, if it has none, its begin, end and
 * complete events. Samples have the labels `process` and `thread`.
 *
 * @example
 * ```ts
 * read("trace.json", chromeTrace()).pipe(flat({ by: "thread" }));
 * ```
 */
export function chromeTrace({ eventArgs }: ChromeTraceOptions = {}): Importer<Sample> {
  return {
    apiVersion: 1,
    name: "chrome-trace",
    description: "A trace of Chrome, Puppeteer, Playwright, tsc or clang",
    howToCapture:
      "Save the trace in DevTools' Performance panel, or run tsc --generateTrace DIR or clang -ftime-trace.",
    whyEmpty:
      "It has neither samples nor events that last. In a browser, trace the category disabled-by-default-v8.cpu_profiler.",
    options: {
      eventArgs: {
        type: "string",
        description: "add these arguments to the names of a trace's events, such as path,detail",
        value: eventArgs,
      },
    },
    detect,
    async read(input, out, options) {
      const args = options.string("eventArgs")?.split(",") ?? [];
      const trace = new Trace(input, args);
      const events = new EventScanner(trace, args.length > 0);
      const json = input.json();
      let form: "object" | "array" | undefined;
      const readEvents = (as: typeof form): Promise<void> => {
        form = as;
        // Writers leave a comma after the last event. In an object, the brace still shows a cut.
        return json.scanItems((scanner) => events.read(scanner), { mayBeOpen: true });
      };
      try {
        await json.members(
          async (key) => {
            if (key === "traceEvents") await readEvents("object");
            else if (key === "samples") await json.values((sample) => trace.addSample(sample));
            else if (key === "stackFrames") trace.setStackFrames(await json.value());
            else if (key === "metadata") await trace.sourceMaps.read(json);
          },
          () => readEvents("array"),
        );
        if (!form) input.fail('the trace has no "traceEvents"');
      } catch (error) {
        out.recover(error);
      }
      await trace.emit(out, form === "array", options.needs);
    },
  };
}

const EVENTS = /"traceEvents"\s*:\s*\[/;
/** DevTools may save megabytes of scripts before the events. */
const DEVTOOLS = /^\s*\{\s*"metadata"\s*:\s*\{[^]{0,500}"source"\s*:\s*"DevTools"/;
const ARRAY = /^[ \t]*\[\s{0,999}\{\s*"/m;
const EVENT = [/"ph"\s*:\s*"\w"/, /"(?:ts|pid)"\s*:/];

function detect({ text }: Head): boolean {
  if (/^[ \t]*\{/m.test(text) && (EVENTS.test(text) || DEVTOOLS.test(text))) return true;
  return ARRAY.test(text) && EVENT.every((key) => key.test(text));
}
