// From a function or a frame of a script to that of the source.
import type { Frame, FrameInit, Func } from "@profpipe/core";
import { classAt, declarationOf, nameAt } from "./names.js";
import { isTopLevel, REACH } from "./script.js";
import type { Segment, SourceMap } from "./source-map.js";

/** webpack wraps a module in a function that has no original, and whose body begins with the module. */
const WRAPPER = /^(\([\w, ]+\)|\w+) ?(=>)? ?\{\s*("use strict";\s*)?(var )?$/;

/** `undefined` where the map has nothing for the frame, as for a bundler's own code. */
export function originalFrame(map: SourceMap, frame: Frame): FrameInit | undefined {
  const { func, line, column } = frame;
  const running = column > 0 ? map.at(line, column) : map.ofLine(line, func);
  // A bundle's top level runs that of each module, so only the line says which.
  const isPlacedByLine = running && (func.line < 1 || isTopLevel(func));
  const original = isPlacedByLine ? { ...func, file: running.file } : originalFunction(map, func);
  if (original === func) return undefined;
  const known = running?.file === original.file ? running.line : 0;
  return { ...frame, func: original, line: known, column: 0, displayPath: undefined };
}

/** The function itself where the map has nothing for it. */
export function originalFunction(map: SourceMap, func: Func): Func {
  const { name, line, column } = func;
  const { script, files } = map;
  if (isTopLevel(func)) return files.length === 1 ? { ...func, file: files[0] } : func;
  if (script?.has(func) === false) return func;
  if (column < 1) {
    const whole = map.ofLine(line);
    return whole ? { ...placeOf(whole, name), column } : func;
  }

  const textAt = (place: Segment["generated"], from: number, to: number): string =>
    script?.around(place, from, to) ?? "";
  const before = script ? textAt(func, -REACH, 0) : name;
  let segment = map.at(line, column);
  // An arrow's parenthesis may have no segment, and the one before it is then of other code.
  if (segment?.generated.column !== column && /[^\w$\s*]$/.test(before))
    segment = map.at(line, column + 1);
  const inner = map.after(line, column);
  if (!segment) {
    const isModule = inner && WRAPPER.test(script?.between(func, inner.generated) ?? "");
    return isModule ? { name: "", file: inner.file, line: 1, column: 1 } : func;
  }
  // A minifier moves a function with one use to that use, and maps its start to the name there.
  const head = script && `${script.between(segment.generated, func)}${textAt(func, 0, 1)}`;
  if (segment.name && /^(async ?)?(function\*? ?)?\($/.test(head ?? "")) {
    // Some leave all of its body without segments.
    const isInside = inner && !/[;}]/.test(script?.between(func, inner.generated) ?? "");
    return declared(map, segment.name, isInside ? inner : segment);
  }

  if (name.startsWith("<")) return placeOf(segment, name);
  const isClass = /^class\b/.test(textAt(func, 0, REACH));
  const isMethod = before.endsWith("constructor") || (name !== "" && /[\w$] ?$/.test(before));
  const original = map.originalOf(segment);
  // An edit may have put another function in this place, so only a nameless one takes that chance.
  const offset =
    original && (original.isCurrent || name === "")
      ? original.script.offsetOf(segment.line, segment.column)
      : -1;
  const text = offset < 0 ? undefined : original?.script.text;
  const read = text && (isClass ? classAt(text, offset) : nameAt(text, offset, isMethod));
  return placeOf(segment, read || (listedName(map, func, before) ?? name));
}

/** The last function of this name that begins before `inner`. */
function declared(map: SourceMap, name: string, inner: Segment): Func {
  const script = map.originalOf(inner)?.script;
  const offset = script
    ? declarationOf(name, script.text, script.offsetOf(inner.line, inner.column))
    : -1;
  return { ...placeOf(inner, name), ...(offset >= 0 && script?.placeOf(offset)) };
}

/** What the map's list of names has for `f` in `function f(` and in `f = (`. */
function listedName(
  map: SourceMap,
  { name, line, column }: Func,
  before: string,
): string | undefined {
  const [gap = ""] = /( ?= ?\(?(async )?(function\*?)?)? ?$/.exec(before) ?? [];
  if (name === "" || !before.endsWith(name + gap)) return undefined;
  const start = column - gap.length - name.length;
  const segment = map.at(line, start);
  return segment?.generated.column === start ? segment.name : undefined;
}

function placeOf({ file, line, column }: Segment, name: string): Func {
  return { name, file, line, column };
}
