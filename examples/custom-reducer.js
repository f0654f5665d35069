// A reducer of your own: allocations by size class. Any exporter can show its table.
// Usage: node custom-reducer.js app.allocs.json.gz
import { createReducer, read, write } from "@profpipe/core";
import { text } from "@profpipe/exporter-text";
import { juliaJson } from "@profpipe/importer-julia";

function sizeClasses() {
  return createReducer(() => {
    const rows = new Map();
    const origins = new Set();
    return {
      add({ origin, bytes, count }) {
        const upTo = 2 ** Math.ceil(Math.log2(Math.max(1, bytes / count)));
        const row = rows.get(upTo) ?? { upTo, count: 0, bytes: 0 };
        row.count += count;
        row.bytes += bytes;
        rows.set(upTo, row);
        origins.add(origin);
      },
      report: () => ({
        kind: "table",
        origins: [...origins],
        columns: [
          { key: "upTo", title: "size up to", unit: "bytes" },
          { key: "count", title: "count", unit: "count" },
          { key: "bytes", title: "bytes", unit: "bytes" },
        ],
        rows: [...rows.values()].sort((a, b) => a.upTo - b.upTo),
      }),
    };
  });
}

await write(read(process.argv[2], juliaJson()).pipe(sizeClasses()), text(), process.stdout);
