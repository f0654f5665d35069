import {
  createOutput,
  type Frame,
  framesOf,
  metrics,
  type ProfileEvent,
  runtimeOf,
  type Warning,
} from "@profpipe/core";
import { v8CpuProfile } from "@profpipe/importer-v8";
import { sourceMaps } from "@profpipe/source-maps";
import { from, lastValueFrom, toArray } from "rxjs";
import type { Recording } from "../options.js";
import type { ThreadSamples } from "./samples.js";

/** What a reader of the capture can no longer learn from the maps. */
export interface Mapping {
  /** The scripts that were mapped, and their sources. */
  readonly mapped: string[];
  /** The functions that only a map says are not the user's, as `FILE:LINE:COLUMN`. */
  readonly libraries: string[];
  readonly warnings: Warning[];
}

/** Gives the threads' stacks their original names and places, before the next build changes the maps. */
export async function applySourceMaps(
  threads: readonly Pick<ThreadSamples, "stacks" | "weights">[],
  scripts: ReadonlyMap<string, string>,
  { sourceRoot }: Recording,
): Promise<Mapping> {
  const { runtime = {} } = v8CpuProfile();
  const before: ProfileEvent[] = [];
  const sink = { next: (event: ProfileEvent) => before.push(event) };
  const capture = createOutput({ format: "record", source: "", sink, runtime }).begin({
    metrics: [metrics.count],
  });
  for (const { stacks, weights } of threads) {
    stacks.forEach((stack, i) => capture.sample({ stack, values: [weights[i]] }));
  }

  const warnings: Warning[] = [];
  const onWarning = ({ code, message }: Warning): void => {
    // Nobody asked for the maps of packages, so those that fail are no news.
    if (code !== "no-match" && !message.includes("node_modules")) warnings.push({ code, message });
  };
  const mapping = sourceMaps({ sourceRoot, onWarning, scriptOf: (file) => scripts.get(file) });
  const after = await lastValueFrom(from(before).pipe(mapping, toArray()));

  const [mapped, libraries] = [new Set<string>(), new Set<string>()];
  const seen = new Set<Frame>();
  after.forEach(({ stack, origin }, i) => {
    const originals = framesOf(stack);
    framesOf(before[i].stack).forEach((frame, depth) => {
      if (seen.has(frame)) return;
      seen.add(frame);
      const original = originals[depth];
      const { file, line, column } = original.func;
      if (original !== frame) mapped.add(file).add(frame.func.file);
      if (runtimeOf(origin).isLibrary?.(file, original) && !runtime.isLibrary?.(file, original)) {
        libraries.add(`${file}:${line}:${column}`);
      }
    });
  });
  for (const thread of threads) {
    thread.stacks = after.splice(0, thread.stacks.length).map(({ stack }) => stack);
  }
  return { mapped: [...mapped], libraries: [...libraries], warnings };
}
