import { mapFrames, type ProfileEvent, ProfpipeError } from "@profpipe/core";
import type { MonoTypeOperatorFunction } from "rxjs";
import { type OperatorOptions, warnUnlessFound } from "./warn.js";

/**
 * Removes a folder from the start of file paths, so that captures from two checkouts line up:
 * `stripPath("/srv/app")` turns `/srv/app/lib/a.js` and `file:///srv/app/lib/a.js` into `lib/a.js`.
 * Only whole folder names match, and `\` matches `/`.
 */
export function stripPath<E extends ProfileEvent>(
  prefix: string,
  options: OperatorOptions = {},
): MonoTypeOperatorFunction<E> {
  if (prefix === "") throw new ProfpipeError("usage", "the prefix for strip-path is empty");
  const folder = withSlashes(prefix).replace(/\/?$/, "/");
  const absolute = folder.startsWith("/") ? folder : `/${folder}`;
  const spellings = [folder, `file://${absolute}`, `file://${encodeURI(absolute)}`];

  function strip(path: string): string {
    const plain = withSlashes(path);
    const start = spellings.find((spelling) => plain.startsWith(spelling));
    // With forward slashes, so that a capture from Windows lines up with one from elsewhere.
    return start === undefined ? path : plain.slice(start.length);
  }

  const message = (): string => `strip-path "${prefix}" matches nothing.`;
  return warnUnlessFound(options, message, (found) =>
    mapFrames((frame) => {
      const file = strip(frame.func.file);
      const displayPath = frame.displayPath && strip(frame.displayPath);
      if (file === frame.func.file && displayPath === frame.displayPath) return frame;
      found();
      return frame.table.frame({ ...frame, func: { ...frame.func, file }, displayPath });
    }),
  );
}

function withSlashes(path: string): string {
  return path.replaceAll("\\", "/");
}
