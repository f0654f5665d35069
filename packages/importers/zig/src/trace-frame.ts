import type { FrameInit } from "@profpipe/core";

// `/src/main.zig:7:26: 0x113d429 in copyName (main.zig)`, or `???:?:?: 0x7f3a in ??? (libc.so.6)`.
// Paths and the names of tests hold any punctuation, so the middle is found first.
const MIDDLE = /:(\d{1,10}|\?):(\d{1,10}|\?): (0x[0-9a-f]{1,16}) in /;
/** The number of a generic function's instance, which changes from one build to the next. */
const INSTANCE = /__(?:anon|func)_\d{1,10}$/;
const LIBRARY = /[\\/]lib[\\/](?:zig[\\/])?(?=std[\\/]|compiler[\\/]|test_runner\.zig$)/;
const ENTRY = /^(?:std\/(?:special\/)?|compiler\/)?(?:start|test_runner|Thread)\.zig$/;
const ALLOCATOR = /^std\/(?:mem\/Allocator\.zig$|heap[./])/;

/** The frame on a line of a stack trace, if it has one. */
export function parseFrame(line: string): FrameInit | undefined {
  const match = MIDDLE.exec(line);
  if (!match || !line.endsWith(")")) return undefined;
  const nameStart = match.index + match[0].length;
  const nameEnd = line.lastIndexOf(" (");
  if (nameEnd < nameStart) return undefined;

  const symbol = known(line.slice(nameStart, nameEnd));
  const name = symbol.replace(INSTANCE, "");
  const path = known(line.slice(0, match.index));
  const displayPath = pathInLibrary(path);
  return {
    // Without a source file, the module is all that tells unknown frames apart.
    func: { name, file: path || known(line.slice(nameEnd + 2, -1)) },
    line: Number(match[1]) || 0,
    column: Number(match[2]) || 0,
    address: match[3],
    internal: displayPath !== undefined && (ENTRY.test(displayPath) || ALLOCATOR.test(displayPath)),
    displayName: name === symbol ? undefined : symbol,
    displayPath,
  };
}

/** True for the code that starts a program, a test or a thread. A stack with none was cut off. */
export function isEntry({ func, displayPath = "" }: FrameInit): boolean {
  return func.name === "main" || func.name.startsWith("test.") || ENTRY.test(displayPath);
}

function known(text: string): string {
  return text === "???" ? "" : text;
}

function pathInLibrary(path: string): string | undefined {
  const match = LIBRARY.exec(path);
  return match ? path.slice(match.index + match[0].length).replaceAll("\\", "/") : undefined;
}
