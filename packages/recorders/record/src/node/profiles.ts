import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { createOutput, framesOf, scriptPath, unwritable } from "@profpipe/core";
import type { Recording } from "../options.js";
import { AllocationCounter } from "./allocation-totals.js";
import { applySourceMaps } from "./apply-maps.js";
import { KnownScripts } from "./collected-scripts.js";
import { CpuCounter } from "./cpu-totals.js";
import type { Collector } from "./process.js";
import { cpuProfileText, heapProfileText } from "./profile-file.js";
import { allocationProbe, cpuProbe } from "./samplers.js";
import { ThreadSamples } from "./samples.js";
import { fetchCompiledScripts } from "./scripts.js";
import type { Session } from "./session.js";
import { Slices } from "./slices.js";
import type { Probe } from "./thread.js";

const NOT_THE_PROGRAMS = /^($|node:)|[/\\]node_modules[/\\]/;
const PLAIN_JAVASCRIPT = /\.[cm]?js$/;

/** Samples each thread's CPU time or allocations, and writes them all as one of V8's profiles. */
export function profiles(recording: Recording, { isAttached }: { isAttached: boolean }): Collector {
  const { mode, target, frequency = 1000, sampleBytes = 32 * 1024, sourceMaps = true } = recording;
  const { showStrings } = recording;
  const out = createOutput({ format: "record", source: target, showStrings, sink: { next() {} } });
  const fileOf = (url: string): string =>
    out.frame({ func: { name: "", file: scriptPath(url) } }).func.file;
  const threads: ThreadSamples[] = [];
  const scripts = new Map<string, string>();
  const slices = new Slices(out);
  const counter = new (mode === "cpu" ? CpuCounter : AllocationCounter)(isAttached);

  function samplerOf(session: Session, thread: ThreadSamples): Probe {
    if (mode === "cpu") {
      return cpuProbe(session, frequency, isAttached, (profile, waits) =>
        slices.addTicks(thread, profile, session.asked, waits),
      );
    }
    const known = new KnownScripts();
    return allocationProbe(session, sampleBytes, isAttached, (profile) => {
      known.restore(profile.head);
      slices.addAllocations(thread, profile);
    });
  }

  return {
    probe(session, labels, threadId) {
      const thread = new ThreadSamples(labels);
      threads.push(thread);
      const probe = counter.watch(samplerOf(session, thread), session, thread, threadId);
      if (!sourceMaps) return probe;

      const unasked = new Set<string>();
      const seen = new Set<string>();
      return {
        ...probe,
        async save(occasion) {
          const known = thread.stacks.length;
          const restMs = await probe.save(occasion);
          for (const { func } of thread.stacks.slice(known).flatMap(framesOf)) {
            if (!seen.has(func.file) && !NOT_THE_PROGRAMS.test(func.file)) unasked.add(func.file);
            seen.add(func.file);
          }
          // Asking pauses the thread, so while it runs on, only other languages are worth it.
          const isEnding = occasion !== "periodic" && !isAttached;
          if ([...unasked].some((file) => isEnding || !PLAIN_JAVASCRIPT.test(file))) {
            await fetchCompiledScripts(session, unasked, scripts, fileOf);
            unasked.clear();
          }
          return restMs;
        },
      };
    },
    patienceMs: 5000,
    hasWork: () => threads.some(({ hasWork }) => hasWork),
    async write(given, outcome) {
      if (threads.length === 0) return given;
      const counted = counter.count(outcome, given);
      const warnings = [...given, ...(counted.warnings ?? [])];
      const mapping = sourceMaps ? await applySourceMaps(threads, scripts, recording) : undefined;
      const facts = {
        warnings,
        totals: { elapsed: Math.round(outcome.elapsedMs * 1e6), ...counted.totals },
        mapped: mapping?.mapped,
        libraries: mapping?.libraries,
        ...(mode !== "cpu" && { sampleBytes }),
      };
      const text = (mode === "cpu" ? cpuProfileText : heapProfileText)(threads, facts);
      await mkdir(dirname(target), { recursive: true, mode: 0o700 });
      await writeFile(target, text).catch((error) => Promise.reject(unwritable(target, error)));
      return [...warnings, ...(mapping?.warnings ?? [])];
    },
  };
}
