// What a capture's totals and stacks tell beyond its records.
import { type Labels, type Output, perPrefixId, type Stack } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import { beginAllocations, beginCpu, type EmitRecord } from "../profile.js";
import type { Header } from "./header.js";
import { paddingOf } from "./padding.js";
import { beginTimedCpu } from "./timed-cpu.js";
import { beginWallTime } from "./wall-time.js";

export interface Recording {
  readonly emit: EmitRecord;
  /** Takes microseconds, and the bytes that were resident and in the heap. */
  addMemory(reading: readonly number[]): void;
  /** States the totals. `isWhole` is false if records are missing. */
  finish(isWhole: boolean): void;
}

export function beginRecording(out: Output, header: Header): Recording {
  const { kind, sampling, totals, version } = header;
  const { allocated, allocations } = totals;
  const { capture, emit, flush } =
    kind === "allocs"
      ? beginAllocations(out, sampling, allocated !== undefined)
      : kind === "wall"
        ? beginWallTime(out, header)
        : totals.cpu === undefined
          ? beginCpu(out, sampling, true)
          : beginTimedCpu(out, header);
  const withCut = createCutLabeller(out);
  const recorded = { count: 0, bytes: 0, padding: 0 };

  function paddingOfAll(counted: number): number {
    const rate = capture.origin.sampleRate || 1;
    if (rate < 1) return Math.min(counted, Math.round(recorded.padding / rate));
    const rest = Math.max(0, counted - recorded.bytes);
    return recorded.count === allocations ? rest : Math.min(rest, recorded.padding);
  }

  const [times, rss, heap]: number[][] = [[], [], []];

  return {
    addMemory([time, resident, used]) {
      times.push(time * 1000);
      rss.push(resident);
      heap.push(used);
    },
    emit(record, count) {
      const { stack, bytes, type } = record;
      if (allocated !== undefined) {
        recorded.count += count;
        recorded.bytes += bytes;
        recorded.padding += paddingOf(bytes, stack, type);
      }
      // Version 1 did not promise to keep the frames of C, in which the entries are.
      const labels = version > 1 ? withCut(stack, record.labels) : record.labels;
      emit(labels === record.labels ? record : { ...record, labels }, count);
    },
    finish(isWhole) {
      flush?.(isWhole);
      capture.totals(totals);
      for (const [name, values] of times.length > 0 ? Object.entries({ rss, heap }) : [])
        capture.gauge({ name, labels: {}, times, values });
      if (allocated !== undefined) capture.totals({ padding: paddingOfAll(allocated) });
    },
  };
}

/** Where the main thread, a task and any other thread begin. */
const ENTRY =
  /^(main|true_main|jl_repl_entrypoint|start_task|jl_\w*threadfun|start_thread|_pthread_start|BaseThreadInitThunk)$/;

/**
 * Marks the records whose stack has no entry. Julia's unwinder gives up in code without unwind
 * tables, such as parts of LLVM, and after 80,000 frames of an allocation.
 */
function createCutLabeller(out: Output): (stack: Stack, labels: Labels) => Labels {
  const hasEntry = perPrefixId(0, (above, { func, internal }) =>
    Number(above === 1 || (internal && ENTRY.test(func.name))),
  );
  const variants = new Map<Labels, Labels>();
  return (stack, labels) =>
    hasEntry(stack)
      ? labels
      : cached(variants, labels, () => out.labels({ ...labels, unplaced: "cut stacks" }));
}
