import { formatName, type Frame, type Func, type Place } from "@profpipe/core";
import { escapeRegExp } from "@profpipe/core/internal";

export interface PatternOptions {
  /** True over many builds, where a function keeps only its name and its file's. */
  readonly mayMove?: boolean;
  /** In a diff: where the run before has it. */
  readonly earlier?: Func;
  /** What paths have lost. Filters see them whole. */
  readonly stripPath?: readonly string[];
}

/** How a pattern begins to name files one by one, where no end of a path tells them apart. */
export const WHOLE_PATHS = "(?:";

const withSlashes = (path: string): string => path.replaceAll("\\", "/");
const baseOf = (file: string): string => file.replace(/^.*[/\\]/s, "");

/** The function of a row or a frame, whose line may be one that it executes. */
export function funcOf(place: Place, frames: readonly Frame[]): Func {
  const { name, file = "", line = 0, column = 0 } = place;
  const inFile = frames.filter(({ func }) => func.name === name && func.file === file);
  const frame =
    inFile.find(({ func }) => func.line === line && func.column === column) ??
    inFile.find((each) => each.line === line) ??
    inFile.find(({ func }) => func.line === line);
  return frame?.func ?? { name, file, line, column };
}

/** The shortest pattern that picks the function of a row or a frame, and none of its namesakes. */
export function patternFor(
  place: Place,
  frames: readonly Frame[],
  { mayMove, earlier, stripPath = [] }: PatternOptions = {},
): string {
  const { name, file = "" } = place;
  const folders = stripPath.map((prefix) => withSlashes(prefix).replace(/\/?$/, "/"));
  const isOwnFile = (other: string): boolean =>
    other === file ||
    (mayMove === true && name !== file && baseOf(other) === baseOf(file)) ||
    folders.some((folder) => withSlashes(other).endsWith(folder + file));

  function filePattern(funcs: readonly Func[]): string {
    const files = [...new Set([file, ...funcs.map((func) => func.file)])];
    const others = files.filter((each) => !isOwnFile(each)).map(withSlashes);
    const steps = withSlashes(file).split("/");
    const ends = steps.map((_, i) => steps.slice(-1 - i).join("/"));
    const end = ends.find((each) => !others.some((other) => other.endsWith(each)));
    if (end === undefined || file === "")
      return `${WHOLE_PATHS}${files.filter(isOwnFile).map(escapeRegExp).join("|")})`;
    const hasBackslashes = files.some((each) => each.includes("\\"));
    return `.*${hasBackslashes ? escapeRegExp(end).replaceAll("/", "[/\\\\]") : escapeRegExp(end)}`;
  }
  if (name === file && file !== "") return `^${filePattern(frames.map(({ func }) => func))}$`;

  const twins = [funcOf(place, frames), ...(earlier ? [earlier] : [])];
  const isTwin = (func: Func): boolean =>
    isOwnFile(func.file) &&
    (mayMove === true ||
      twins.some(({ line, column }) => func.line === line && func.column === column));
  function patternOf(own: Func): string {
    const namesakes = frames.filter(({ func }) => func.name === own.name).map(({ func }) => func);
    const others = namesakes.filter((func) => !isTwin(func));
    // The frames of a heap are made by each query, and are not among those given.
    const isKnown = namesakes.length > others.length || file === "";
    if (own.name !== "" && others.length === 0 && isKnown) return `^${escapeRegExp(own.name)}$`;
    const needsColumn = others.some((func) => isOwnFile(func.file) && func.line === own.line);
    const position = mayMove
      ? "\\d+"
      : [own.line, ...(needsColumn ? [own.column] : [])].map((each) => Math.max(each, 0)).join(":");
    return `^${escapeRegExp(formatName(own))} at ${filePattern(namesakes)}:${position}$`;
  }
  return [...new Set(twins.map(patternOf))].join("|");
}
