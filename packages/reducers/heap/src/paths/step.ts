import { checkMemory, EdgeKind } from "@profpipe/core";

/** The kind of a path's first step, beside the kinds of edge. */
export const ROOT_STEP = 7;
export type StepKind = EdgeKind | typeof ROOT_STEP;

export function isVariable(kind: StepKind): boolean {
  return kind === EdgeKind.variable || kind === EdgeKind.soleVariable;
}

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

/** A path as people read it, and as it begins a longer one, by the kind of the next step. */
export interface Spelling {
  readonly text: string;
  /** Before a field: without the table of globals. */
  readonly record: string;
  /** Before an element: without a backing store. */
  readonly container: string;
  /** Before a variable: without any trailing plumbing. */
  readonly scope: string;
}

export const NO_PATH: Spelling = { text: "", record: "", container: "", scope: "" };

const LONGEST_NAME = 100;
const IDENTIFIER = /^[\p{L}_$#@][\p{L}\p{N}_$#!.]*$/u;
const SOURCE_POSITION = / \(([^()]*):(\d+)\)$/;

/** Appends a step: `Game` and the field `players` give `Game.players`. */
export function spell(holder: Spelling, step: Step): Spelling {
  const { kind, name, internal } = step;
  // A module's name says more than the way to it.
  if (kind === EdgeKind.globals && step.title !== "") return plainly(shorten(step.title));
  // The runtime's wrappers of a callback go by its name, which is said once.
  const own = titleOf(step);
  const title = kind === EdgeKind.internal && name === "" && holder.text.endsWith(own) ? "" : own;
  // Straight from a root, an object without a name would leave its fields without a subject.
  const isUnnamed = name + title + holder.scope === "" && kind !== EdgeKind.element && !internal;
  const subject = isUnnamed ? `{${shorten(step.class)}}` : title;
  const base = baseFor(holder, step) + (step.skips ? "…" : "");
  const once = append(base, accessor(step)) + subject;
  const text = step.repeats && once !== "" && !once.endsWith("…") ? `${once}…` : once;
  const plain = plainly(text);
  if (kind === EdgeKind.globals) return { ...plain, record: "" };
  if (kind === ROOT_STEP && name === "") return { ...plain, scope: "" };
  if (kind !== EdgeKind.internal) return plain;
  if (title !== "" && !internal) {
    const scope = holder.scope + title;
    return { ...plain, container: scope, scope };
  }
  return { ...plain, container: (!internal && holder.container) || text, scope: holder.scope };
}

function plainly(text: string): Spelling {
  return { text, record: text, container: text, scope: text };
}

/** As much of a holder's path as a step from it begins with. */
export function baseFor(holder: Spelling, { kind, internal }: Step): string {
  switch (kind) {
    case EdgeKind.field:
      return holder.record;
    case EdgeKind.element:
      return holder.container;
    case EdgeKind.soleVariable:
      return "";
    case EdgeKind.variable:
    case EdgeKind.globals:
      return holder.scope;
    default:
      // On the way from a root through the runtime's lists, only the last list is of interest.
      return internal && holder.scope === "" ? "" : holder.text;
  }
}

/** The text of a path, which for an object without any name is its class. */
export function pathText(path: Spelling, step: Step): string {
  checkMemory();
  return path.text || `(${shorten(step.class)})`;
}

/** What a step leads to: the object's own name, or else its class. */
export function targetText(step: Step): string {
  return shorten(step.title || step.class);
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
    case EdgeKind.soleVariable:
    case EdgeKind.globals:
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
  if (title === "" || title === name || title === `(${name})`) return "";
  // `update{update (game.lua:3)}` says the name twice.
  const repeatsName = name !== "" && title.startsWith(`${name} (`) && title.endsWith(")");
  return `{${shorten(repeatsName ? title.slice(name.length + 2, -1) : title)}}`;
}
