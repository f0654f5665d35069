// V8 gives no line for a call, so its total is on the caller's definition until a line is inferred.
import { type Frame, type Func, rewriteStacks, type Weighed } from "@profpipe/core";
import { cached, EMPTY_STACK } from "@profpipe/core/internal";
import { type WeighedFunction, weighLines } from "./functions.js";

/** The line on which one function calls another, if its text tells. */
export type LineOfCall = (caller: Frame, callee: Func) => number | undefined;

/** Moves these functions' calls to their inferred lines, and works out what still has no line. */
export function placeCalls(
  functions: readonly WeighedFunction[],
  weighed: Weighed,
  lineOfCall: LineOfCall,
): void {
  const byFunc = new Map(functions.map((each) => [each.frame.func, each]));
  const lacksLine = ({ func, line }: Frame): boolean => byFunc.get(func)?.lines.has(line) === false;

  const sites = new Map<Func, Map<Func, Frame>>();
  function siteOf(frame: Frame, callee?: Func): Frame {
    const { func, table } = frame;
    if (!lacksLine(frame)) return frame;
    if (!callee) return table.frame({ func });
    return cached(
      cached(sites, func, () => new Map<Func, Frame>()),
      callee,
      () => {
        const line = lineOfCall(frame, callee);
        return table.frame({ func, line: line === func.line ? 0 : line });
      },
    );
  }

  /** The totals of the lines of the frames that `keep` takes. A stack counts once for a line. */
  function totalsOf(keep: (frame: Frame) => boolean): ReturnType<typeof weighLines> {
    const callersOf = rewriteStacks((kept, callee, prefixes, id) => {
      const parent = prefixes.parentOf(id);
      const caller = parent === EMPTY_STACK ? undefined : prefixes.frameOf(parent);
      return caller && keep(caller) ? prefixes.push(kept, siteOf(caller, callee.func)) : kept;
    });
    const entries = weighed.entries.map((entry) => {
      const [callers, leaf] = [callersOf(entry.stack), entry.stack?.frame];
      return {
        ...entry,
        stack: leaf && keep(leaf) ? leaf.table.push(callers, siteOf(leaf)) : callers,
      };
    });
    return weighLines({ ...weighed, entries });
  }

  const lineless = totalsOf(lacksLine);
  const hasInferred = lineless.some(({ frame }) => frame.line > 0);
  // In recursion, one stack may have a line both as known and as inferred, so the two do not add up.
  const all = hasInferred ? totalsOf(({ func }) => byFunc.has(func)) : [];
  for (const { func } of all.map(({ frame }) => frame)) {
    const definition = byFunc.get(func)?.lines.get(func.line);
    if (definition) definition.total = 0;
  }
  for (const { frame, line, total } of all) {
    const { lines } = byFunc.get(frame.func) as WeighedFunction;
    if (line > 0) lines.set(line, { self: lines.get(line)?.self ?? 0, total });
  }
  for (const { frame, line, total } of lineless) {
    const each = byFunc.get(frame.func) as WeighedFunction;
    if (frame.line < 1) each.unplacedTotal = total;
    else each.lines.set(line, { self: 0, total, ...each.lines.get(line), inferred: total });
  }
}
