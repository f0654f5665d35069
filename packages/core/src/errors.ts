import { redactSource, redactUrls } from "./privacy/urls.js";
import { type Spell, spelled, type Wording } from "./wording.js";

/** What went wrong, for programs. Codes are stable; messages are for people and may change. */
export type ErrorCode =
  /** The input could not be opened or read. */
  | "unreadable"
  /** No importer at hand recognises the input. */
  | "unknown-format"
  /** Several importers recognise the input equally well. */
  | "ambiguous-format"
  /** The format is right, but the content breaks its rules. */
  | "malformed"
  /** The input ends early. With `partial`, what came before is reported instead. */
  | "truncated"
  /** The input passes one of the {@link Limits}. */
  | "limit"
  /** Inputs that cannot be added together: other units, separate sections, two heaps. */
  | "incompatible"
  /** The events contradict each other, such as a free of something never allocated. */
  | "inconsistent"
  /** An option or an argument is wrong. */
  | "usage"
  /** The output could not be written. */
  | "unwritable"
  /** A plugin has the wrong shape or version, or threw an error of its own. */
  | "plugin";

/** A place in an input. Offsets count bytes after unzipping; lines start at 1. */
export interface Position {
  readonly line?: number;
  readonly offset?: number;
}

export interface ErrorDetails {
  readonly source?: string;
  readonly position?: Position;
  /** What to try next, as a sentence. */
  readonly hint?: Wording;
  readonly cause?: unknown;
}

/** A fault that the user can act on. Test with {@link isProfpipeError}, never `instanceof`. */
export class ProfpipeError extends Error {
  override readonly name = "ProfpipeError";
  readonly code: ErrorCode;
  /** The message without its place and hint. */
  readonly reason: string;
  readonly source: string | undefined;
  readonly position: Position | undefined;
  readonly hint: string | undefined;
  /** The reason and the hint as they were given, for {@link respelled}. */
  declare readonly wording: { readonly reason: Wording; readonly hint?: Wording };

  constructor(code: ErrorCode, given: Wording, details: ErrorDetails = {}) {
    const { position, cause } = details;
    // An error quotes what it was given, and ends up in logs.
    const reason = redactUrls(spelled(given));
    const source = details.source && redactSource(details.source);
    const hint = details.hint && redactUrls(spelled(details.hint));
    const place = describePlace(source, position);
    const message = (place ? `${place}: ` : "") + reason + (hint ? `. ${hint}` : "");
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    this.reason = reason;
    this.source = source;
    this.position = position;
    this.hint = hint;
    Object.defineProperty(this, "wording", { value: { reason: given, hint: details.hint } });
  }
}

/** Structural, so that it also knows the errors of another copy of core. */
export function isProfpipeError(error: unknown, code?: ErrorCode): error is ProfpipeError {
  if (typeof error !== "object" || error === null) return false;
  const candidate = error as Partial<ProfpipeError>;
  return candidate.name === "ProfpipeError" && (code === undefined || candidate.code === code);
}

/** The same error, with its options as a host spells them. Any other error stays as it is. */
export function respelled<E>(error: E, spell: Spell): E | ProfpipeError {
  if (!isProfpipeError(error)) return error;
  // The error of an older copy of core has no wording.
  const { reason, hint } = (error as Partial<ProfpipeError>).wording ?? {};
  if (reason === undefined || ![reason, hint].some((each) => typeof each === "function"))
    return error;
  const { code, source, position, cause } = error;
  const details = { source, position, cause, hint: hint && spelled(hint, spell) };
  return new ProfpipeError(code, spelled(reason, spell), details);
}

export const TRUNCATED_HINT: Wording = (spell) =>
  `The capture was probably cut short; to report on what is there, ask for a partial result (${spell("partial")}).`;

/** An error with the name of the plugin that threw it, unless it explains itself already. */
export function blamed(
  cause: unknown,
  role: string,
  { name }: { readonly name: string },
  place: ErrorDetails = {},
): ProfpipeError {
  if (isProfpipeError(cause)) return cause;
  const reason = `the ${role} "${name}" failed: ${messageOf(cause)}`;
  return new ProfpipeError("plugin", reason, { ...place, cause });
}

/** The error for a name that is not among those at hand. */
export function notAmong(names: Iterable<string>, reason: Wording): ProfpipeError {
  return new ProfpipeError("usage", reason, { hint: `Choose from: ${[...names].join(", ")}.` });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

function describePlace(source: string | undefined, position: Position = {}): string {
  const parts: string[] = source === undefined ? [] : [source];
  if (position.line !== undefined) parts.push(`line ${position.line}`);
  if (position.offset !== undefined) parts.push(`byte ${position.offset}`);
  return parts.join(", ");
}
