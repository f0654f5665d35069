import {
  createOutput,
  type Frame,
  metrics,
  type OriginInit,
  type Output,
  type ProfileEvent,
  type Sample,
  type Stack,
  type StackTable,
} from "@profpipe/core";
import { Observable } from "rxjs";

/**
 * A cold stream of whatever `build` writes, as if an importer had read it from `source`.
 *
 * @example
 * ```ts
 * const events = emit((out) => {
 *   const capture = out.begin({ metrics: [metrics.bytes, metrics.count] });
 *   capture.allocation({ stack: parseStack(out, "main;load"), type: "Buffer", bytes: 64 });
 * });
 * ```
 */
export function emit<E extends ProfileEvent = ProfileEvent>(
  build: (out: Output) => void | Promise<void>,
  source: string = "test",
): Observable<E> {
  return new Observable<ProfileEvent>((sink) => {
    const run = async (): Promise<void> => build(createOutput({ format: "test", source, sink }));
    run().then(
      () => sink.complete(),
      (error: unknown) => sink.error(error),
    );
  }) as Observable<E>;
}

/**
 * Samples from lines such as `main;parse 3 thread=1`: a stack (see {@link parseStack}, `-` for an
 * empty one), a value for each metric, then any labels. The metric is `samples` unless `origin`
 * says otherwise.
 */
export function samples(
  text: string,
  origin: Partial<OriginInit> & { readonly source?: string } = {},
): Observable<Sample> {
  return emit((out) => {
    const capture = out.begin({ metrics: [metrics.samples], ...origin });
    for (const line of text.split("\n")) {
      const [stack, ...words] = line.trim().split(/\s+/);
      if (stack === "") continue;
      const pairs = words.filter((word) => word.includes("=")).map((word) => word.split("="));
      capture.sample({
        stack: parseStack(out, stack),
        values: words.filter((word) => !word.includes("=")).map(Number),
        labels: out.labels(Object.fromEntries(pairs.map(([name, value]) => [name, value]))),
      });
    }
  }, origin.source);
}

/**
 * A stack from frames joined by `;`, outermost first. A frame is `[~]NAME[@FILE][#LINE][:LINE]`:
 * `~` makes it internal, `#` gives the line of its definition and `:` the executing line.
 */
export function parseStack(table: StackTable, text: string): Stack {
  return text === "-" ? null : table.stack(text.split(";").map((each) => parseFrame(table, each)));
}

function parseFrame(table: StackTable, text: string): Frame {
  const [, internal, name, file = "", defined = 0, line = 0] =
    /^(~?)(.*?)(?:@(.*?))?(?:#(\d+))?(?::(\d+))?$/s.exec(text) ?? [];
  return table.frame({
    func: { name, file, line: Number(defined) },
    line: Number(line),
    internal: internal === "~",
  });
}
