import { redactSource, redactUrls } from "./privacy/urls.js";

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
  readonly hint?: string;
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

  constructor(code: ErrorCode, given: string, details: ErrorDetails = {}) {
    const { position, cause } = details;
    // An error quotes what it was given, and ends up in logs.
    const reason = redactUrls(given);
    const source = details.source && redactSource(details.source);
    const hint = details.hint && redactUrls(details.hint);
    const place = describePlace(source, position);
    const message = (place ? `${place}: ` : "") + reason + (hint ? `. ${hint}` : "");
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    this.reason = reason;
    this.source = source;
    this.position = position;
    this.hint = hint;
  }
}

/** Structural, so that it also knows the errors of another copy of core. */
export function isProfpipeError(error: unknown, code?: ErrorCode): error is ProfpipeError {
  if (typeof error !== "object" || error === null) return false;
  const candidate = error as Partial<ProfpipeError>;
  return candidate.name === "ProfpipeError" && (code === undefined || candidate.code === code);
}

export const TRUNCATED_HINT =
  "The capture was probably cut short; to report on what is there, ask for a partial result (--partial).";

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

function describePlace(source: string | undefined, position: Position = {}): string {
  const parts: string[] = source === undefined ? [] : [source];
  if (position.line !== undefined) parts.push(`line ${position.line}`);
  if (position.offset !== undefined) parts.push(`byte ${position.offset}`);
  return parts.join(", ");
}
