import {
  type Allocation,
  framesOf,
  type Importer,
  metrics,
  type Output,
  ProfpipeError,
} from "@profpipe/core";
import { HOW_TO_LOG } from "./allocator.js";
import { hasLine, readConsole } from "./console.js";
import { LeakParser, matchHeader } from "./leak-parser.js";
import { isEntry } from "./trace-frame.js";
import { runtime } from "./runtime.js";

/** Options of {@link zigLeaks}. */
export interface ZigLeaksOptions {
  /**
   * Text that the run prints once it has checked for leaks. With it, a log without leaks counts as 0
   * rather than as empty, and a log without the text as cut short.
   */
  readonly endMark?: string;
}

/**
 * Reads the leaks that Zig's debug allocator logs, from among other console lines, and adds up
 * those with the same stack. Unless the report gives sizes, the only metric is `count`.
 */
export function zigLeaks({ endMark }: ZigLeaksOptions = {}): Importer<Allocation> {
  return {
    apiVersion: 1,
    name: "zig-leaks",
    runtime,
    description: "Leaks by stack, from Zig's DebugAllocator or std.testing.allocator",
    howToCapture:
      "Allocate from std.heap.DebugAllocator(.{ .stack_trace_frames = 32 }), call its deinit() " +
      "at exit, and run a Debug build: zig build run 2> leaks.txt. For tests: zig build test 2> leaks.txt\n" +
      HOW_TO_LOG,
    whyEmpty:
      "Either nothing leaked, or the allocator's deinit() was not called, or standard error was not saved. " +
      "To have a run without leaks count as 0, name a text that it prints at its end (--end-mark TEXT).",
    options: {
      endMark: {
        type: "string",
        description: "text that a Zig run prints after its leak check, so that no leaks count as 0",
        value: endMark,
      },
    },
    detect: (head) => hasLine(head, "leak", (line) => matchHeader(line) !== undefined),
    async read(input, out, options) {
      const mark = options.string("endMark");
      if (mark?.trim() === "") throw new ProfpipeError("usage", "the end mark is empty");
      let conclusive = false;
      const parser = new LeakParser(input, out);
      try {
        await readConsole(input, (line, terminated) => {
          conclusive ||= mark !== undefined && line.includes(mark);
          parser.take(line, terminated);
        });
        parser.end();
        if (mark !== undefined && !conclusive) {
          input.truncated(`the log lacks its end mark ${JSON.stringify(mark)}`, {
            hint: "The run ended early, or its standard error was not saved.",
          });
        }
      } catch (error) {
        out.recover(error);
      }
      emit(parser, conclusive, out);
    },
  };
}

function emit({ leaks, hasSizes }: LeakParser, conclusive: boolean, out: Output): void {
  const isSized = hasSizes && (leaks.size > 0 || conclusive);
  const hasTests = [...leaks.values()].some(({ test }) => test !== undefined);
  const capture = out.begin({
    metrics: [...(isSized ? [metrics.bytes] : []), metrics.count],
    defaultMetric: leaks.size === 0 ? metrics.count.name : undefined,
    breakdowns: hasTests ? ["test"] : [],
    conclusive,
  });
  let [all, stackless, cutOff, cutInTests] = [0, 0, 0, 0];
  for (const { stack, test, count, bytes } of leaks.values()) {
    const labels = out.labels({ test });
    capture.allocation({ stack, labels, count, calls: count, bytes: isSized ? bytes : 0 });
    all += count;
    if (stack === null) stackless += count;
    else if (!framesOf(stack).some(isEntry)) {
      cutOff += count;
      if (test !== undefined) cutInTests += count;
    }
  }
  if (stackless > 0) {
    const advice = "Build in Debug mode, without stripping.";
    out.warn("no-stacks", `${stackless} of ${all} leaks have no stack trace. ${advice}`);
  }
  if (cutOff > 0) {
    const advice =
      cutInTests === cutOff
        ? 'The testing allocator keeps no more; the label "test" tells whose they are.'
        : "Raise the allocator's .stack_trace_frames.";
    out.warn("depth-limit", `${cutOff} of ${all} stacks stop short of main. ${advice}`);
  }
}
