import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import {
  createOutput,
  type Output,
  scriptPath,
  type Totals,
  unwritable,
  type Warning,
} from "@profpipe/core";
import type { Recording } from "../options.js";
import { AllocationCounter } from "./allocation-totals.js";
import { applySourceMaps } from "./apply-maps.js";
import { KnownScripts } from "./collected-scripts.js";
import { CpuCounter } from "./cpu-totals.js";
import { withMemory } from "./memory-log.js";
import { chargeLoads } from "./module-loads.js";
import type { Collector } from "./process.js";
import { cpuProfileText, heapProfileText } from "./profile-file.js";
import { ProfiledThread } from "./profiled-thread.js";
import { allocationProbe, cpuProbe } from "./samplers.js";
import { Slices } from "./slices.js";
import type { Probe } from "./thread.js";
import { withWaits } from "./wait-probe.js";
import { takeWaits } from "./wait-series.js";

/** Samples each thread's CPU time or allocations, and writes them all as one of V8's profiles. */
export function profiles(recording: Recording, { isAttached }: { isAttached: boolean }): Collector {
  const { mode, target, frequency = 1000, sampleBytes = 32 * 1024, sourceMaps = true } = recording;
  const { showStrings, waits = false } = recording;
  const isCpu = mode === "cpu";
  const newOutput = (): Output =>
    createOutput({ format: "record", source: target, showStrings, sink: { next() {} } });
  // Each period has its own, so that memory does not grow with their number.
  let out = newOutput();
  let slices = new Slices(out, waits);
  let threads: ProfiledThread[] = [];
  const scripts = new Map<string, string>();
  const fileOf = (url: string): string =>
    out.frame({ func: { name: "", file: scriptPath(url) } }).func.file;
  const fetching = { isAttached, isCpu, fileOf, scripts: sourceMaps ? scripts : undefined };
  const counter = new (isCpu ? CpuCounter : AllocationCounter)(isAttached);
  const told = new Set<string>();
  let earlier: Totals | undefined;

  function samplerOf({ session, samples }: ProfiledThread): Probe {
    if (isCpu) {
      return cpuProbe(session, frequency, isAttached, (profile, sites) =>
        slices.addTicks(samples, profile, session.asked, sites),
      );
    }
    const known = new KnownScripts();
    return allocationProbe(session, sampleBytes, isAttached, (profile) => {
      known.restore(profile.head);
      slices.addAllocations(samples, profile);
    });
  }

  /** The totals and the warnings since the last period. */
  function sinceLast(
    all: Totals,
    warnings: readonly Warning[],
  ): { totals: Totals; warnings: Warning[] } {
    const totals = (Object.entries(all) as [keyof Totals, number][])
      .filter(([name]) => !earlier || name in earlier)
      .map(([name, total]) => [name, Math.max(0, total - (earlier?.[name] ?? 0))]);
    const fresh = warnings.filter(({ message }) => !told.has(message));
    for (const { message } of fresh) told.add(message);
    earlier = all;
    return { totals: Object.fromEntries(totals) as Totals, warnings: fresh };
  }

  return {
    probe(session, labels, threadId) {
      const thread = new ProfiledThread(session, labels, fetching);
      threads.push(thread);
      const sampler = samplerOf(thread);
      const isMain = threadId === 0;
      const waiting = waits ? withWaits(sampler, session, thread.waits, isMain) : sampler;
      const inner = withMemory(waiting, session, thread.samples, { isMain, isAfter: !isCpu });
      const probe = counter.watch(inner, session, thread.samples, threadId);
      return { ...probe, save: (occasion) => thread.around(() => probe.save(occasion), occasion) };
    },
    patienceMs: 5000,
    hasWork: () => threads.some(({ samples }) => samples.hasWork),
    async write(given, outcome, path = target) {
      if (threads.length === 0) return given;
      const [written, table] = [threads, out];
      const samples = written.map((thread) => thread.samples.take());
      threads = threads.filter(({ session }) => !session.isClosed);
      slices = new Slices((out = newOutput()), waits);
      if (isCpu)
        written.forEach((thread, i) =>
          chargeLoads(samples[i], thread.loads.splice(0), thread.modules, table),
        );
      const waited = waits
        ? takeWaits(written, samples, path === target, table, scripts)
        : undefined;

      const counted = counter.count(
        outcome,
        given.filter(({ message }) => !told.has(message)),
      );
      const { totals, warnings } = sinceLast(
        { elapsed: Math.round(outcome.elapsedMs * 1e6), ...counted.totals },
        [...given, ...(counted.warnings ?? []), ...(waited?.warnings ?? [])],
      );
      const withStacks = [...samples, ...(waited?.threads ?? [])];
      const mapping = sourceMaps
        ? await applySourceMaps(withStacks, scripts, recording)
        : undefined;
      const facts = {
        ...{ warnings, totals, mapped: mapping?.mapped, libraries: mapping?.libraries },
        ...(isCpu ? { estimatedWait: waited?.estimatedNs } : { sampleBytes }),
      };
      const text = isCpu
        ? cpuProfileText(samples, facts, waited?.seriesFrom)
        : heapProfileText(samples, facts);
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      await writeFile(path, text).catch((error) => Promise.reject(unwritable(path, error)));
      return [...warnings, ...(mapping?.warnings ?? [])];
    },
  };
}
