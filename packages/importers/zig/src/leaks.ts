import { type Allocation, framesOf, type Importer, metrics, type Output } from "@profpipe/core";
import { hasLine, readConsole } from "./console.js";
import { LeakParser, matchHeader } from "./leak-parser.js";
import { isEntry } from "./trace-frame.js";

/**
 * Reads the leaks that Zig's debug allocator logs, from among other console lines, and adds up
 * those with the same stack. Unless the report gives sizes, the only metric is `count`.
 */
export function zigLeaks(): Importer<Allocation> {
  return {
    apiVersion: 1,
    name: "zig-leaks",
    description: "Leaks by stack, from Zig's DebugAllocator or std.testing.allocator",
    howToCapture:
      "Allocate from std.heap.DebugAllocator(.{ .stack_trace_frames = 32 }), call its deinit() " +
      "at exit, and run a Debug build: zig build run 2> leaks.txt. For tests: zig build test 2> leaks.txt",
    whyEmpty:
      "Either nothing leaked, or the allocator's deinit() was not called, or standard error was not saved.",
    detect: (head) => hasLine(head, "leak", (line) => matchHeader(line) !== undefined),
    async read(input, out) {
      const parser = new LeakParser(input, out);
      try {
        await readConsole(input, (line, terminated) => parser.take(line, terminated));
        parser.end();
      } catch (error) {
        out.recover(error);
      }
      emit(parser, out);
    },
  };
}

function emit({ leaks, hasSizes }: LeakParser, out: Output): void {
  const isSized = hasSizes && leaks.size > 0;
  const capture = out.begin({ metrics: [...(isSized ? [metrics.bytes] : []), metrics.count] });
  let [all, cutOff] = [0, 0];
  for (const [stack, { count, bytes }] of leaks) {
    capture.allocation({ stack, count, calls: count, bytes: isSized ? bytes : 0 });
    all += count;
    if (stack !== null && !framesOf(stack).some(isEntry)) cutOff += count;
  }
  const stackless = leaks.get(null)?.count;
  if (stackless) {
    const advice = "Build in Debug mode, without stripping.";
    out.warn("no-stacks", `${stackless} of ${all} leaks have no stack trace. ${advice}`);
  }
  if (cutOff > 0) {
    const advice = "Raise the allocator's .stack_trace_frames.";
    out.warn("depth-limit", `${cutOff} of ${all} stacks stop short of main. ${advice}`);
  }
}
