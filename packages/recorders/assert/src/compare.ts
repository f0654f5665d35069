// A worker that compares two dumps, and answers with the rows of their leak report.
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { parentPort, workerData } from "node:worker_threads";
import { type Frame, read } from "@profpipe/core";
import { v8HeapSnapshot } from "@profpipe/importer-v8";
import { leaks } from "@profpipe/reducer-heap";
import { sourceMaps } from "@profpipe/source-maps";
import { lastValueFrom } from "rxjs";

export interface Comparison {
  readonly dumps: readonly string[];
  /** The global that refers to the function. */
  readonly root: string;
  /** The text that ran, by file. */
  readonly scripts: ReadonlyMap<string, string>;
}

const NOT_OWN = /^($|node:)|[/\\]node_modules[/\\]/;
/** It has a record of each promise, until a later collection. */
const RUNNER = "node:internal/test_runner/";
const HERE = dirname(fileURLToPath(import.meta.url));
const isOwn = ({ func: { file } }: Frame): boolean => !NOT_OWN.test(file) && !file.startsWith(HERE);

const { dumps, scripts, root } = workerData as Comparison;
const { rows } = await lastValueFrom(
  read(dumps, v8HeapSnapshot()).pipe(
    sourceMaps({ scriptOf: (file) => scripts.get(file) }),
    leaks({ isOwn }),
  ),
);
// The function that is repeated goes without saying.
const shorten = (path: string): string =>
  path.replace(new RegExp(`^globalThis\\.${root}(\\{.*?\\}\\.(?=[^(]))?`), (_, variable) =>
    variable ? "" : "the function",
  );
parentPort?.postMessage(
  rows
    .filter(({ path }) => !path.startsWith(RUNNER))
    .map((row) => ({
      ...row,
      path: shorten(row.path),
      through: shorten(row.through),
      parts: row.parts.map((part) => ({ ...part, path: shorten(part.path) })),
    })),
);
