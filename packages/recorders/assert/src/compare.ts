// A worker that compares two dumps, and answers with what grew.
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { parentPort, workerData } from "node:worker_threads";
import { type Frame, type Heap, read } from "@profpipe/core";
import { v8HeapSnapshot } from "@profpipe/importer-v8";
import { type LeakRow, leaks } from "@profpipe/reducer-heap";
import { sourceMaps } from "@profpipe/source-maps";
import { lastValueFrom, tap } from "rxjs";
import { type Container, largeContainers } from "./containers.js";

export interface Comparison {
  readonly dumps: readonly string[];
  /** The global that refers to the function. */
  readonly root: string;
  /** The text that ran, by file. */
  readonly scripts: ReadonlyMap<string, string>;
  /** What a holder must gain to count. */
  readonly leastBytes: number;
}

export interface Growth {
  readonly leaks: readonly LeakRow[];
  /** Those of the later dump that could have gained as much unseen. */
  readonly containers: readonly Container[];
}

const NOT_OWN = /^($|node:)|[/\\]node_modules[/\\]/;
/** It has a record of each promise, until a later collection. */
const RUNNER = "node:internal/test_runner/";
const HERE = dirname(fileURLToPath(import.meta.url));
const isOwn = ({ func: { file } }: Frame): boolean => !NOT_OWN.test(file) && !file.startsWith(HERE);

const { dumps, scripts, root, leastBytes } = workerData as Comparison;
let last: Heap | undefined;
const { rows } = await lastValueFrom(
  read(dumps, v8HeapSnapshot()).pipe(
    sourceMaps({ scriptOf: (file) => scripts.get(file) }),
    tap((event) => (last = event.kind === "heap-object" ? event.heap : last)),
    leaks({ isOwn }),
  ),
);
// The function that is repeated goes without saying.
const shorten = (path: string): string =>
  path.replace(new RegExp(`^globalThis\\.${root}(\\{.*?\\}\\.(?=[^(]))?`), (_, variable) =>
    variable ? "" : "the function",
  );
const shortened = <Held extends { path: string }>(all: readonly Held[]): Held[] =>
  all
    .filter(({ path }) => !path.startsWith(RUNNER))
    .map((held) => ({ ...held, path: shorten(held.path) }));
parentPort?.postMessage({
  leaks: shortened(rows)
    .filter(({ bytes }) => bytes >= leastBytes)
    .map((row) => ({ ...row, through: shorten(row.through), parts: shortened(row.parts) })),
  containers: last && leastBytes > 0 ? shortened(largeContainers(last, leastBytes)) : [],
} satisfies Growth);
