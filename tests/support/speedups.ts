import { existsSync, readdirSync } from "node:fs";
import { createPreset } from "@profpipe/preset";
import { lastValueFrom, tap } from "rxjs";
import { expect, vi } from "vitest";

export const workerScript = new URL("read-worker.js", import.meta.url);

/** What a query gives behind these wrappers, the first outermost, and how often this thread parsed a file. */
export async function outcomeWith(wrappers, sources, query, plugins = []) {
  let parses = 0;
  const counted = (importer) => ({
    ...importer,
    read: (...reading) => (parses++, importer.read(...reading)),
  });
  const wrapImporter = (importer) =>
    wrappers.reduceRight((inner, wrap) => wrap(inner), counted(importer));
  const warnings = [];
  const onWarning = (warning) => warnings.push(warning);
  const result = await lastValueFrom(
    createPreset(plugins, { wrapImporter }).run(sources, query, { onWarning }),
  ).then(JSON.stringify, (error) => `${error.code}: ${error.message}`);
  return { said: { result, warnings }, parses };
}

/** An operator that does not say that it takes whole shapes, so that each object has an event. */
export function watcher(watch = undefined) {
  return {
    apiVersion: 1,
    name: "watcher",
    stage: "events",
    always: true,
    operator: () => tap(watch),
  };
}

/** The cache's files, once it has written them. */
export const settled = (folder: string) =>
  vi.waitFor(() => {
    const names = existsSync(folder) ? readdirSync(folder) : [];
    expect(names.join()).not.toContain(".draft");
    return names;
  }, 60_000);
