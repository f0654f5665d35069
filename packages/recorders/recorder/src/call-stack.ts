import { type FrameInit, scriptPath } from "@profpipe/core";
import { redactFrame } from "@profpipe/core/internal";

/** V8 has these two, which Node.js 20's types lack. */
type CallSite = NodeJS.CallSite &
  Record<"getEnclosingLineNumber" | "getEnclosingColumnNumber", () => number | null>;

/** The innermost `depth` callers of the function `above`, outermost first. */
export function callersOf(above: (...args: never[]) => unknown, depth: number): FrameInit[] {
  // eslint-disable-next-line @typescript-eslint/unbound-method -- It is only put back.
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.prepareStackTrace = (_error, sites) => sites;
    Error.stackTraceLimit = depth;
    const holder = { stack: [] as CallSite[] };
    Error.captureStackTrace(holder, above);
    return holder.stack.map(frameOf).reverse();
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
  }
}

function frameOf(site: CallSite): FrameInit {
  return redactFrame({
    func: {
      name: site.getFunctionName() ?? "",
      file: scriptPath(site.getFileName() ?? ""),
      line: site.getEnclosingLineNumber() ?? 0,
      column: site.getEnclosingColumnNumber() ?? 0,
    },
    line: site.getLineNumber() ?? 0,
    column: site.getColumnNumber() ?? 0,
  });
}
