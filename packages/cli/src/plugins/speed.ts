import { homedir } from "node:os";
import { join } from "node:path";
import { heapCache } from "@profpipe/cache";
import type { Importer } from "@profpipe/core";
import { heapWorkers } from "@profpipe/workers";

type Wrap = <I extends Importer>(importer: I) => I;

/** Makes an importer use the cache and the workers, unless the environment turns them off. */
export function cacheAndWorkers(): Wrap {
  const script = new URL("./read-worker.js", import.meta.url);
  const withWorkers = heapWorkers({ script, workers: workerCount() });
  const folder = cacheFolder();
  const withCache = folder === undefined ? undefined : heapCache({ folder });
  return (importer) => {
    const inner = withWorkers(importer);
    return withCache?.(inner) ?? inner;
  };
}

function workerCount(): number | undefined {
  const given = process.env.PROFPIPE_WORKERS ?? "";
  if (given === "off") return 0;
  return /^\d+$/.test(given) ? Number(given) : undefined;
}

function cacheFolder(): string | undefined {
  const { PROFPIPE_CACHE: given, XDG_CACHE_HOME: caches } = process.env;
  if (given) return given === "off" ? undefined : given;
  try {
    return join(caches || join(homedir(), ".cache"), "profpipe");
  } catch {
    // The user has no home folder.
    return undefined;
  }
}
