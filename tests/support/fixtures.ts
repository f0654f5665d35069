import { readdirSync } from "node:fs";
import { join } from "node:path";
import { read } from "@profpipe/core";
import { lastValueFrom } from "rxjs";
import { everyImporter } from "./captures.js";
import { bytesOf, root } from "./paths.js";

/** Every importer's fixtures, unzipped, each with the format that it is detected as. */
export async function loadFixtures() {
  const packages = join(root, "packages/importers");
  const fixtures: { name: string; path: string; bytes: Buffer; format: string }[] = [];
  for (const folder of readdirSync(packages).map((name) => join(packages, name, "fixtures"))) {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      if (!entry.isFile()) continue;
      const path = join(folder, entry.name);
      const reading = read(path, everyImporter());
      await lastValueFrom(reading, { defaultValue: undefined });
      const { format } = reading.captures[0].origin;
      fixtures.push({ name: entry.name, path, bytes: bytesOf(path), format });
    }
  }
  return fixtures;
}
