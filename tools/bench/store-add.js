// Adds the generated fleet to a store, day by day, from the first of January 2026. After its last
// day the files come round again, under another release.
import { join } from "node:path";
import { read } from "@profpipe/core";
import { pprofImporter } from "@profpipe/importer-pprof";
import { folderStore } from "@profpipe/store";
import { clickhouseStore } from "@profpipe/store-clickhouse";
import { FLEET, fleetFile } from "./inputs/stacks.js";

const [address, folder, days, mode] = process.argv.slice(2);

function* captures() {
  for (let day = 0; day < Number(days); day++) {
    for (let service = 0; service < FLEET.services; service++) {
      for (let host = 0; host < FLEET.hosts; host++) {
        yield {
          events: read(join(folder, fleetFile(service, day % FLEET.days, host)), pprofImporter()),
          labels: { service: `s${service}`, host: `h${host}`, release: `${Math.floor(day / 5)}` },
          time: new Date(Date.UTC(2026, 0, 1 + day, 12)),
        };
      }
    }
  }
}

const store = address.startsWith("clickhouse") ? clickhouseStore(address) : folderStore(address);
if (mode === "singly") for (const capture of captures()) await store.add([capture]);
else await store.add(captures());
await store.close();
