import { encodeText, type Exporter, type Stacks } from "@profpipe/core";

/** The options of {@link html}. */
export interface HtmlOptions {
  /** The page's heading. By default, the names of the inputs. */
  readonly title?: string;
}

/**
 * Writes one page that works offline: a flame graph to zoom and search, a sortable table, and a
 * switch between the metrics. A diff is coloured by growth.
 *
 * @example
 * ```ts
 * await write(read("profile.out", luauCpu()), html(), "profile.html");
 * ```
 */
export function html({ title }: HtmlOptions = {}): Exporter<Stacks> {
  return {
    apiVersion: 1,
    name: "html",
    description: "A self-contained page with a flame graph and a table",
    accepts: ["stacks"],
    extensions: [".html", ".htm"],
    collect: { labels: [] },
    options: {
      title: { type: "string", description: "the heading of an HTML page", value: title },
    },
    async *export(report, options) {
      // The page's script is large, and most programs that list this exporter never use it.
      const { renderDocument } = await import("./document.js");
      yield* encodeText(renderDocument(report, options.string("title")));
    },
  };
}
