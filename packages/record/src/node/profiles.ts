import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import {
  createOutput,
  framesOf,
  perStack,
  scriptPath,
  type Stack,
  unwritable,
} from "@profpipe/core";
import {
  type CpuProfile,
  decodeCpuProfile,
  decodeHeapProfile,
  type HeapProfile,
  type HeapProfileNode,
} from "@profpipe/importer-v8";
import type { Recording } from "../options.js";
import { applySourceMaps } from "./apply-maps.js";
import type { Collector } from "./process.js";
import { cpuProfileText, heapProfileText } from "./profile-file.js";
import { allocationProbe, cpuProbe } from "./samplers.js";
import { ThreadSamples } from "./samples.js";
import { fetchCompiledScripts } from "./scripts.js";
import { EVALUATED } from "./session.js";

const NOT_THE_PROGRAMS = /^($|node:)|[/\\]node_modules[/\\]/;
const PASSES_THROUGH = /^profpipe(Emit|Spawn|SpawnSync)$/;
const PLAIN_JAVASCRIPT = /\.[cm]?js$/;

/** Samples each thread's CPU time or allocations, and writes them all as one of V8's profiles. */
export function profiles(recording: Recording, { isAttached }: { isAttached: boolean }): Collector {
  const { mode, target, frequency = 1000, sampleBytes = 32 * 1024, sourceMaps = true } = recording;
  const { showStrings } = recording;
  const out = createOutput({ format: "record", source: target, showStrings, sink: { next() {} } });
  const stackOf = (name: string): Stack => out.stack([out.frame({ func: { name } })]);
  const [idle, program] = [stackOf("(idle)"), stackOf("(program)")];
  const fileOf = (url: string): string =>
    out.frame({ func: { name: "", file: scriptPath(url) } }).func.file;
  const threads: ThreadSamples[] = [];
  const scripts = new Map<string, string>();
  let hasWork = false;

  /** In our own functions the program waits for us, but for those through which its own calls pass. */
  const withoutUs = perStack((stack): Stack => {
    const frames = framesOf(stack).filter(({ func }) => !PASSES_THROUGH.test(func.name));
    const isOurs = (file: string): boolean =>
      file === EVALUATED || file.endsWith("record-preload.cjs");
    if (frames.some(({ func }) => isOurs(func.file))) return idle;
    hasWork ||= frames.some(({ func }) => func.name !== "" && /^(?!node:)./.test(func.file));
    return out.stack(frames) ?? program;
  });

  function addTicks(thread: ThreadSamples, profile: CpuProfile): void {
    // Between two slices, the thread was handing the first to us.
    if (thread.endTime > 0) thread.tick(idle, thread.endTime);
    const earliest = thread.endTime;
    decodeCpuProfile(profile, out, ({ stack = null, timestamp = 0 }) => {
      const time = Math.max(earliest, Math.round(profile.startTime + timestamp / 1000));
      if (thread.ticks.length === 0 && withoutUs(stack) === idle) return;
      thread.tick(withoutUs(stack), time);
      thread.endTime = Math.max(time, profile.endTime);
    });
  }

  function addAllocations(thread: ThreadSamples, profile: HeapProfile): void {
    nameCollectedScripts(profile.head);
    decodeHeapProfile(profile, out, ({ stack = null, bytes }) => {
      if (withoutUs(stack) !== idle) thread.add(withoutUs(stack), bytes);
    });
  }

  return {
    probe(session, labels) {
      const thread = new ThreadSamples(labels);
      threads.push(thread);
      const probe =
        mode === "cpu"
          ? cpuProbe(session, frequency, isAttached, (profile) => addTicks(thread, profile))
          : allocationProbe(session, sampleBytes, (profile) => addAllocations(thread, profile));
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
    hasWork: () => hasWork,
    async write(warnings) {
      if (threads.length === 0) return warnings;
      const mapping = sourceMaps ? await applySourceMaps(threads, scripts, recording) : undefined;
      const facts = {
        warnings,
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

/** Without a file, the functions of a script that V8 has collected would pass for built-in ones. */
function nameCollectedScripts(head: HeapProfileNode): void {
  const nodes = [head];
  for (const node of nodes) {
    const call = node.callFrame as { scriptId?: string; url?: string; lineNumber?: number };
    if (Number(call.scriptId) > 0 && !call.url && call.lineNumber === -1)
      call.url = "(collected script)";
    nodes.push(...node.children);
  }
}
