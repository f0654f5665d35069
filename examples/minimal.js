// The smallest install: core, one importer, one reducer, one exporter, and rxjs.
// Usage: node minimal.js track.dump
import { read, write } from "@profpipe/core";
import { text } from "@profpipe/exporter-text";
import { hashlinkTrack } from "@profpipe/importer-hashlink";
import { flat } from "@profpipe/reducer-flat";

const events = read(process.argv[2], hashlinkTrack());
await write(events.pipe(flat({ limit: 10 })), text(), process.stdout);
