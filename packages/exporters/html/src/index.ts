import { encodeText, type Exporter, type Stacks } from "@profpipe/core";

/** The options of {@link html}. */
export interface HtmlOptions {
  /** The page's heading. By default, the names of the inputs. */
  readonly title?: string;
}

/** They are a label of some runtime, and few enough to keep. A request's id would fill the page. */
const LABELS = [
  "unplaced",
  "process",
  "thread",
  "task",
  "state",
  "cost",
  "game_frame",
  "category",
  "type",
  "class",
];
/** About as many as fit into a page. */
const MOST_TIMES = 500_000;

/**
 * Writes profpipe's viewer with its data, as one page of under 5 MB that works offline.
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
    description: "The viewer and its data, as one page that works offline",
    accepts: ["stacks"],
    interactive: true,
    howToOpen: (path) => `Open ${path} in a browser; it needs no network.`,
    extensions: [".html", ".htm"],
    collect: {
      labels: ({ breakdowns }) => [...LABELS, ...breakdowns],
      keepTimes: MOST_TIMES,
      accounts: true,
    },
    options: {
      title: { type: "string", description: "the heading of an HTML page", value: title },
    },
    async *export(report, options) {
      // The page's script is large, and most programs that list this exporter never use it.
      const { offlinePage } = await import("@profpipe/viewer");
      yield* encodeText(await offlinePage(report, { title: options.string("title") }));
    },
  };
}
