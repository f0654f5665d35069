// From a function or a frame of a script to that of the source.
import type { Frame, FrameInit, Func } from "@profpipe/core";
import { cached, MINIFIED_COLUMN } from "@profpipe/core/internal";
import { asyncNameAt, classAt, declarationOf, nameAt } from "./names.js";
import { isTopLevel, REACH, type Script } from "./script.js";
import type { Segment, SourceMap } from "./source-map.js";

/** webpack wraps a module in a function that has no original, and whose body begins with the module. */
const WRAPPER = /^(\([\w, ]+\)|\w+) ?(=>)? ?\{\s*("use strict";\s*)?(var )?$/;

/** What comes before the parameters of a function without a name. */
const KEYWORD = /^(async ?)?(function\*? ?)?$/;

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

/** A function has a frame for each of its lines, and reading its name is the costly part. */
const found = new WeakMap<SourceMap, WeakMap<Func, Func>>();

/** The function itself where the map has nothing for it. */
export function originalFunction(map: SourceMap, func: Func): Func {
  const known = cached(found, map, () => new WeakMap<Func, Func>());
  return cached(known, func, () => findOriginal(map, func));
}

function findOriginal(map: SourceMap, func: Func): Func {
  const { name, line, column } = func;
  const { script, files } = map;
  if (isTopLevel(func)) return files.length === 1 ? { ...func, file: files[0] } : func;
  if (script?.has(func) === false) return func;
  if (column < 1) {
    const whole = map.ofLine(line);
    return whole ? { ...placeOf(whole, name), column } : func;
  }

  const before = script?.around(func, -REACH, 0) ?? name;
  const inner = map.after(line, column);
  let segment = map.at(line, column);
  // An arrow's parenthesis may have no segment, and the one before it is then of other code.
  const isArrow = segment?.generated.column !== column && /[^\w$\s*]$/.test(before);
  const isAtParameter =
    isArrow && inner?.generated.line === line && inner.generated.column === column + 1;
  const opening = (inner && script?.between(func, inner.generated)) ?? "";
  // For old targets, the body of an async function becomes a generator within it.
  const isBody = name === "" && /function\* ?$/.test(before) && /^\(\) ?\{\s*$/.test(opening);
  if (isAtParameter || (isBody && !segment)) segment = inner;
  if (!segment && inner && WRAPPER.test(opening))
    return { name: "", file: inner.file, line: 1, column: 1 };
  // What a compiler adds to a file in place has no line in that file.
  const added =
    files.length === 1 && files[0] === func.file ? { ...func, line: 1, column: 1 } : func;
  if (!segment) return added;
  const inlined = script && segment !== inner && inlinedOriginal(map, script, func, segment, inner);
  if (inlined === func) return added;
  return inlined || placeOf(segment, nameOf(map, func, segment, before));
}

/**
 * A minifier moves a function with one use to that use, and maps its start to the name there. Some
 * leave its body without segments, so that the one before a function in it is of other code.
 * The result is `undefined` for a function that was not moved.
 */
function inlinedOriginal(
  map: SourceMap,
  script: Script,
  func: Func,
  segment: Segment,
  inner: Segment | undefined,
): Func | undefined {
  const head = script.between(segment.generated, func);
  const beginsHere = KEYWORD.test(head) && !/^\w+=>/.test(script.around(func, 0, REACH));
  if (inner && !/[;}]/.test(script.between(func, inner.generated))) {
    return beginsHere && segment.name ? declared(map, segment.name, inner) : undefined;
  }
  // A map by whole lines has one segment, at the start of each.
  const isByLine =
    segment.generated.column <= script.indentOf(func.line) + 1 &&
    inner?.generated.line !== func.line;
  if (isByLine && func.column <= MINIFIED_COLUMN) return undefined;
  const moved = KEYWORD.test(head.replace(/^\(/, "")) ? mentioned(map, segment) : undefined;
  // A segment at its own name, or at what it is assigned to, still places it.
  if (moved || /^[\w$#.=: *]*$/.test(head)) return moved;
  // A package that came minified has one long line, and may have only one segment for all of it.
  const isInLongLine =
    (map.originalOf(segment)?.script.offsetOf(segment.line, MINIFIED_COLUMN) ?? -1) >= 0;
  return isInLongLine
    ? { ...placeOf(segment, func.name), column: segment.column + head.length }
    : func;
}

/** @param before - The script's text before the function. */
function nameOf(map: SourceMap, func: Func, segment: Segment, before: string): string {
  const { name } = func;
  if (name.startsWith("<")) return name;
  const symbol = /\[Symbol\.\w+\]$/.exec(before)?.[0];
  if (symbol) return symbol;
  const original = map.originalOf(segment);
  const offset = original?.script.offsetOf(segment.line, segment.column) ?? -1;
  let read: string | undefined;
  // An edit may have put another function in this place, so only a nameless one takes that chance.
  if (original && offset >= 0 && (original.isCurrent || name === "")) {
    const { text } = original.script;
    const isClass = /^class\b/.test(map.script?.around(func, 0, REACH) ?? "");
    const isMethod = before.endsWith("constructor") || (name !== "" && /[\w$] ?$/.test(before));
    read = isClass ? classAt(text, offset) : nameAt(text, offset, isMethod);
    if (name === "" && /function\* ?$/.test(before)) read ??= asyncNameAt(text, offset);
  }
  // A name at a parameter is the parameter's.
  const isAtHead = map.script
    ? /^(\(|(async )?function\b)/.test(map.script.around(segment.generated, 0, REACH))
    : !original && seemsAtHead(map, func, segment);
  return read ?? listedName(map, func, before) ?? (isAtHead ? segment.name : undefined) ?? name;
}

/** With no text to tell by, DevTools takes the name at a function's start. In `f=x=>` that is `x`. */
function seemsAtHead(map: SourceMap, { name, line, column }: Func, segment: Segment): boolean {
  const previous = map.at(line, column - 1)?.generated.column ?? -Infinity;
  const isAssigned = column - previous <= `${name} = `.length;
  return name !== "" && segment.generated.column === column && !isAssigned;
}

/** The last function of this name that begins before `inner`. */
function declared(map: SourceMap, name: string, inner: Segment): Func {
  const script = map.originalOf(inner)?.script;
  const offset = script
    ? declarationOf(name, script.text, script.offsetOf(inner.line, inner.column))
    : -1;
  return { ...placeOf(inner, name), ...(offset >= 0 && script?.placeOf(offset)) };
}

/** The function that the original mentions at `use`, if only one is declared with that name. */
function mentioned(map: SourceMap, use: Segment): Func | undefined {
  const original = map.originalOf(use)?.script;
  const name = use.name ?? /^[\w$]+(?=[(;,)])/.exec(original?.around(use, 0, REACH) ?? "")?.[0];
  const all = name === undefined ? [] : map.declarationsOf(name);
  const near = all.filter(({ file }) => file === use.file);
  const candidates = near.length > 0 ? near : all;
  return candidates.length === 1 ? candidates[0] : undefined;
}

/** What the map's list of names has for `f` in `function f(` and in `f = (`. */
function listedName(map: SourceMap, func: Func, before: string): string | undefined {
  const { name, line, column } = func;
  const [gap = ""] = /( ?= ?\(?(async )?(function\*?)?)? ?$/.exec(before) ?? [];
  const after = map.script?.around(func, 0, REACH) ?? "";
  const [keyword] = /^((async )?function\*? )?/.exec(after) as string[];
  const isBefore = before.endsWith(name + gap);
  if (name === "" || !(isBefore || after.startsWith(`${keyword}${name}(`))) return undefined;
  const start = isBefore ? column - gap.length - name.length : column + keyword.length;
  const segment = map.at(line, start);
  return segment?.generated.column === start ? segment.name : undefined;
}

function placeOf({ file, line, column }: Segment, name: string): Func {
  return { name, file, line, column };
}
