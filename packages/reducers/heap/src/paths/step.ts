import { EdgeKind } from "@profpipe/core";

/** The kind of a path's first step, beside the kinds of edge. */
export const ROOT_STEP = 5;
export type StepKind = EdgeKind | typeof ROOT_STEP;

/** One reference on a path, and the object that it leads to. */
export interface Step {
  /** Never `key`: a key reads like any other element. */
  readonly kind: StepKind;
  /** Empty for an element. */
  readonly name: string;
  readonly class: string;
  /** The object's own name, such as `onTick (game.lua:12)`, or else empty. */
  readonly title: string;
  /** True when the object is the runtime's machinery. */
  readonly internal: boolean;
  /** True when the path may pass through here more than once, as along a linked list. */
  readonly repeats: boolean;
  /** True when steps before this one were left out of a very long path. */
  readonly skips: boolean;
}

/** A path as people read it. Only the last step is its own; the rest is its holder's. */
export interface Spelling {
  readonly text: string;
  /** What a following element is appended to: the text without a backing store. */
  readonly container: string;
  /** What a following variable is appended to: the text without any trailing plumbing. */
  readonly scope: string;
}

export const NO_PATH: Spelling = { text: "", container: "", scope: "" };

const LONGEST_NAME = 100;
const IDENTIFIER = /^[\p{L}_$#@][\p{L}\p{N}_$#!.]*$/u;
const SOURCE_POSITION = / \(([^()]*):(\d+)\)$/;

/** Appends a step: `Game` and the field `players` give `Game.players`. */
export function spell(holder: Spelling, step: Step): Spelling {
  const { kind } = step;
  let base = holder.text;
  if (kind === EdgeKind.element) base = holder.container;
  if (kind === EdgeKind.variable) base = holder.scope;
  if (step.skips) base += "…";

  const text = append(base, accessor(step)) + titleOf(step) + (step.repeats ? "…" : "");
  if (kind !== EdgeKind.internal || step.title) return { text, container: text, scope: text };
  return { text, container: holder.text, scope: holder.scope };
}

/** The text of a path, which for an object without any name is its class. */
export function pathText(path: Spelling, step: Step): string {
  return path.text || `(${shorten(step.class)})`;
}

/** A step by itself: `players`, `[*]`, `(metatable)`. */
export function stepText(step: Step): string {
  return append("", accessor(step));
}

/** Takes `onTick (game.lua:12)` apart. */
export function parseTitle(title: string): { name: string; file?: string; line?: number } {
  const match = SOURCE_POSITION.exec(title);
  if (!match) return { name: title };
  return { name: title.slice(0, match.index), file: match[1], line: Number(match[2]) };
}

/** True for a name that a programmer would not have typed: `player_17`, `/users/ada`. */
export function looksLikeData(name: string): boolean {
  return name.length > LONGEST_NAME || /\d/.test(name) || !IDENTIFIER.test(name);
}

export function shorten(text: string): string {
  if (text.length <= LONGEST_NAME) return text;
  return `${text.slice(0, LONGEST_NAME).replace(/[\ud800-\udbff]$/, "")}…`;
}

function accessor({ kind, name }: Step): string {
  switch (kind) {
    case ROOT_STEP:
      return shorten(name);
    case EdgeKind.element:
    case EdgeKind.key:
      return "[*]";
    case EdgeKind.internal:
      return name && `.(${shorten(name)})`;
    case EdgeKind.variable:
      return name && `.${shorten(name)}`;
    case EdgeKind.field: {
      const short = shorten(name);
      return IDENTIFIER.test(short) ? `.${short}` : `[${JSON.stringify(short)}]`;
    }
  }
}

function append(base: string, suffix: string): string {
  return base === "" && suffix.startsWith(".") ? suffix.slice(1) : base + suffix;
}

function titleOf({ name, title }: Step): string {
  if (title === "" || title === name) return "";
  // `update{update (game.lua:3)}` says the name twice.
  const repeatsName = name !== "" && title.startsWith(`${name} (`) && title.endsWith(")");
  return `{${shorten(repeatsName ? title.slice(name.length + 2, -1) : title)}}`;
}
