import type { Frame, Output } from "@profpipe/core";

/** The leaf that the profiler adds while the collector runs. A chunk named `GC` has a line. */
export const COLLECTOR = "GC,GC,";

/**
 * Appends the frames of `text` to `frames`, and returns what is left of an unfinished last one.
 * Nothing is escaped, so a `;` parts two frames only where a frame can end. It stops early once
 * there are more than `most`.
 */
export function splitFrames(text: string, frames: string[], most: number): string | undefined {
  let start = 0;
  for (let from = 0, end; from <= text.length; from = end + 1) {
    end = text.indexOf(";", from);
    if (end < 0) end = text.length;
    if (!endsFrame(text.slice(from, end), text.startsWith('[string "', start))) continue;
    if (frames.push(text.slice(start, end)) > most) return undefined;
    start = end + 1;
  }
  return start > text.length ? undefined : text.slice(start);
}

/** Whether `piece` ends in `,NAME,LINE`. A chunk that is named after its code ends in `"]` first. */
function endsFrame(piece: string, isCode: boolean): boolean {
  const lineComma = piece.lastIndexOf(",");
  const nameComma = lineComma < 1 ? -1 : piece.lastIndexOf(",", lineComma - 1);
  if (nameComma < 0 || !/^\d{0,10}$/.test(piece.slice(lineComma + 1))) return false;
  return !isCode || piece.endsWith('"]', nameComma);
}

/** True for a Luau function without its line, which is what a cut right behind the name leaves. */
export function lacksLine(frame: string): boolean {
  return frame.endsWith(",") && frame !== COLLECTOR && !frame.startsWith("[C],");
}

/** Interns the frame that `SOURCE,NAME,LINE` stands for, once per distinct text. */
export function createFrameReader(out: Output): (text: string) => Frame {
  const frames = new Map<string, Frame>();
  return (text) => {
    let frame = frames.get(text);
    if (!frame) frames.set(text, (frame = out.frame({ func: parseFunction(text) })));
    return frame;
  };
}

function parseFunction(text: string): { name: string; file: string; line: number } {
  if (text === COLLECTOR) return { name: "GC", file: "", line: 0 };
  // A host may put commas in the name of a C function, but a Luau function's is an identifier.
  if (text.startsWith("[C],") && text.endsWith(",")) {
    return { name: text.slice(4, -1), file: "[C]", line: 0 };
  }
  const lineComma = text.lastIndexOf(",");
  const nameComma = text.lastIndexOf(",", lineComma - 1);
  return {
    name: text.slice(nameComma + 1, lineComma),
    file: text.slice(0, nameComma),
    line: Number(text.slice(lineComma + 1)),
  };
}
