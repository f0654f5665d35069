import { formatName, type Frame, type Func, type Place } from "@profpipe/core";

function escaped(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * The shortest pattern that picks the function of a row or a frame, and none of its namesakes.
 *
 * @param mayMove - True in a diff, where a function need not be on one line in both runs.
 */
export function patternFor(place: Place, frames: readonly Frame[], mayMove: boolean): string {
  const { name, file = "", line = 0, column = 0 } = place;
  if (name === file && file !== "") return `^${escaped(file)}$`;
  const namesakes = frames.filter(({ func }) => func.name === name);
  const inFile = namesakes.filter(({ func }) => func.file === file);
  const own = (
    inFile.find(({ func }) => func.line === line && func.column === column) ??
    inFile.find((frame) => frame.line === line) ??
    inFile.find(({ func }) => func.line === line)
  )?.func ?? { name, file, line, column };
  const isOther = (func: Func): boolean =>
    func.file !== file || (!mayMove && (func.line !== own.line || func.column !== own.column));
  const others = namesakes.map(({ func }) => func).filter(isOther);
  // The frames of a heap are made by each query, and are not among those given.
  const isKnown = inFile.length > 0 || file === "";
  if (name !== "" && others.length === 0 && isKnown) return `^${escaped(name)}$`;

  const base = file.replace(/^.*[/\\]/s, "");
  const isBaseEnough =
    isKnown &&
    base !== file &&
    !others.some((func) => func.file !== file && func.file.endsWith(base));
  const needsColumn = others.some((func) => func.file === file && func.line === own.line);
  const position = mayMove
    ? "\\d+"
    : [own.line, ...(needsColumn ? [own.column] : [])].map((each) => Math.max(each, 0)).join(":");
  return `^${escaped(formatName(place))} at ${isBaseEnough ? `.*${escaped(base)}` : escaped(file)}:${position}$`;
}
