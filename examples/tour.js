// What `npm start` runs: three real captures, each from its file to a report.
import { mkdirSync } from "node:fs";
import { join, relative } from "node:path";
import { read, write } from "@profpipe/core";
import { html } from "@profpipe/exporter-html";
import { pprof } from "@profpipe/exporter-pprof";
import { speedscope } from "@profpipe/exporter-speedscope";
import { text } from "@profpipe/exporter-text";
import { hashlinkTrack } from "@profpipe/importer-hashlink";
import { juliaJson } from "@profpipe/importer-julia";
import { luauHeap } from "@profpipe/importer-luau";
import { hide, hideInternal, own } from "@profpipe/operators";
import { flat } from "@profpipe/reducer-flat";
import { ownership, retained } from "@profpipe/reducer-heap";
import { tree } from "@profpipe/reducer-tree";

const capture = (name) => relative(".", join(import.meta.dirname, "captures", name));
const folder = process.argv[2] ?? "out";

async function show(question, report) {
  console.log(`\n== ${question}\n`);
  await write(report, text({ width: process.stdout.columns }), process.stdout);
}

const heap = read(capture("heap-after.json.gz"), luauHeap());
await show("Luau: what is in the heap?", heap.pipe(flat({ limit: 5 })));
await show("Luau: what keeps it alive?", heap.pipe(retained({ limit: 5 })));

const game = read(capture("game.track.dump"), hashlinkTrack());
await show("HashLink: what allocates?", game.pipe(hide(/^std\//), tree({ min: 60_000 })));

const app = read(capture("app.allocs.json.gz"), juliaJson());
await show("Julia: which of my lines allocate?", app.pipe(own(), flat({ by: "line", limit: 5 })));

const files = ["app.pb.gz", "game.speedscope.json", "heap.html"].map((name) => join(folder, name));
mkdirSync(folder, { recursive: true });
await write(app.pipe(hideInternal()), pprof(), files[0]);
await write(game, speedscope(), files[1]);
await write(heap.pipe(ownership()), html(), files[2]);

console.log(`
== Written for other viewers

  go tool pprof -http=: ${files[0]}
  npx speedscope ${files[1]}
  ${files[2]} opens in a browser

Next: npx profpipe YOUR-FILE, or npx profpipe --help`);
