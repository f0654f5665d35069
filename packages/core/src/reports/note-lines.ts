import { runtimeOf } from "../plugins/runtime.js";
import { perFrame } from "../stacks/memo.js";
import { prefixesOf } from "../stacks/prefixes.js";
import { type Frame, MINIFIED_COLUMN } from "../stacks/stack.js";
import { formatValue } from "./format.js";
import type { FrameKey } from "./places.js";
import type { Stacks } from "./report.js";

/** Adds notes for a report by line, where the capture has no executing line to give. */
export function noteLines(stacks: Stacks, key: FrameKey | undefined): Stacks {
  const late = new Set(stacks.origins.flatMap((origin) => runtimeOf(origin).lateLines ?? []));
  const notes = key === "line" ? [...late, ...aboutLines(stacks)] : [];
  return notes.length > 0 ? { ...stacks, notes: [...(stacks.notes ?? []), ...notes] } : stacks;
}

function aboutLines({ entries, metrics, metric }: Stacks): string[] {
  const table = entries.find(({ stack }) => stack !== null)?.stack?.frame.table;
  if (!table) return [];
  const prefixes = prefixesOf(table);
  const column = metrics.findIndex(({ name }) => name === metric);
  const lacksLine = ({ line, func }: Frame): boolean => line < 1 && func.line > 0;
  const isMinified = minifiedTest(prefixes.frames);

  let [total, known, unknown, crowded] = [0, 0, 0, 0];
  let [lacksCalls, hasCalls] = [false, false];
  for (const { stack, values } of entries) {
    const weight = Math.abs(values[column]);
    total += weight;
    if (stack === null || weight === 0) continue;
    const { frame } = stack;
    if (lacksLine(frame)) unknown += weight;
    else if (isMinified(frame)) crowded += weight;
    else if (frame.line > 0) known += weight;
    if (stack.depth > 1) {
      const caller = prefixes.frameOf(prefixes.parentOf(prefixes.idOf(stack)));
      lacksCalls ||= lacksLine(caller);
      // A C function has no line, but its call has.
      hasCalls ||= caller.line > 0 && frame.func.line < 1;
    }
  }

  const instead = "the line of its function's definition";
  if (known + crowded === 0 && !hasCalls && (unknown > 0 || lacksCalls)) {
    return [`The executing lines are not known, so all weight is on ${instead}.`];
  }
  const share = (weight: number): string => formatValue(weight / total, "ratio");
  return [
    crowded > total / 100 &&
      `${share(crowded)} is in minified code, where a line says no more than a function's definition.`,
    unknown > total / 100 && `${share(unknown)} has no known executing line, and is on ${instead}.`,
    lacksCalls &&
      `The lines of ${hasCalls ? "some " : ""}calls are not known, so a caller's total is on ${instead}.`,
  ].filter((note) => note !== false);
}

/** Picks the frames that run a very long line, or a script that has functions and only one line. */
function minifiedTest(frames: readonly Frame[]): (frame: Frame) => boolean {
  const [long, hasFunctions, hasLines] = [new Set<string>(), new Set<string>(), new Set<string>()];
  frames.forEach(({ func: { file, line, column }, line: executing }) => {
    if (column > MINIFIED_COLUMN) long.add(`${file}:${line}`);
    if (column > 1) hasFunctions.add(file);
    if (line > 1 || executing > 1) hasLines.add(file);
  });
  return perFrame(
    ({ func: { file }, line }) =>
      long.has(`${file}:${line}`) || (hasFunctions.has(file) && !hasLines.has(file)),
  );
}
