import { collectStacks, perSection, type ReducerPlugin, type Report } from "@profpipe/core";
import { reconcile } from "@profpipe/core/internal";
import { flat } from "@profpipe/reducer-flat";
import { tree } from "@profpipe/reducer-tree";
import { identity, map } from "rxjs";
import { flag, type View, viewOptions } from "./options.js";
import { forPage, type PageQuery } from "./page.js";
import { ALL_STYLES, type Styled, withStyles } from "./styles/styles.js";

export const convert: ReducerPlugin<
  View & Pick<PageQuery, "withSource"> & Styled,
  Report,
  "convert"
> = withStyles(ALL_STYLES, {
  apiVersion: 1,
  name: "convert",
  description: "write an HTML page, pprof, speedscope or folded stacks",
  details:
    "Writes stacks for another viewer. The ending of -o picks the format: .html, .pb.gz (pprof), " +
    ".speedscope.json or .folded. A heap is written by who owns the memory.",
  examples: [
    ["convert profile.out -o cpu.html", "the viewer with its data, in one file"],
    ["convert run.allocs.json -o allocs.pb.gz", "for go tool pprof"],
    ["convert track.dump --label-leaf type -o allocs.speedscope.json", "with types as leaves"],
    ["convert cpu.pb.gz --focus parse --to folded", "filtered folded stacks on standard output"],
    ["convert run.allocs.json --style hashlink -o alloc.dump", "as a HashLink dump"],
  ],
  options: {
    ...viewOptions(),
    withSource: flag("put the source of the costliest functions into an HTML page"),
  },
  kinds: ["stacks", "table", "tree"],
  needs: (_, exporter) => (exporter?.interactive ? { labels: [] } : {}),
  // The fullest report that the exporter takes.
  report(query, context) {
    const { metric } = query;
    const { exporter } = context;
    const events = context.events({ stacks: true });
    if (!exporter || exporter.accepts.includes("stacks")) {
      const collect = collectStacks({ ...exporter?.collect, metric, accounts: true });
      if (exporter?.interactive) return events.pipe(forPage(collect, query, context));
      // A format with no place for the program's totals shows what the samples miss as stacks.
      return events.pipe(
        collect,
        exporter?.collect?.accounts ? identity : map((all) => reconcile(all)),
      );
    }
    const reducer = exporter.accepts.includes("tree") ? tree : flat;
    return events.pipe(perSection<Report>(() => reducer({ metric, reconcile: true })));
  },
});
