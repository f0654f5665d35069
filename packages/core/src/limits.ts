import { type ErrorDetails, ProfpipeError } from "./errors.js";

/** Bounds that turn a damaged or hostile file into a refusal instead of a crash or a hang. */
export interface Limits {
  /** Bytes in one line, string or JSON value that has to be held whole. */
  readonly tokenBytes: number;
  /** Levels of nested JSON arrays and objects. */
  readonly nesting: number;
  /** Frames in one stack. */
  readonly stackDepth: number;
  /** A count of records that a file declares before giving them. */
  readonly declaredCount: number;
  /** Bytes that a gzipped input may expand to. */
  readonly unzippedBytes: number;
}

export const defaultLimits: Limits = {
  tokenBytes: 128 * 2 ** 20,
  nesting: 100_000,
  stackDepth: 1_000_000,
  declaredCount: 1_000_000_000,
  unzippedBytes: 32 * 2 ** 30,
};

const SUBJECTS: Record<keyof Limits, (limit: number) => string> = {
  tokenBytes: (limit) => `a line or value is longer than ${limit} bytes`,
  nesting: (limit) => `values are nested more than ${limit} deep`,
  stackDepth: (limit) => `a stack has more than ${limit} frames`,
  declaredCount: (limit) => `the file declares more than ${limit} records`,
  unzippedBytes: (limit) => `the file unzips to more than ${limit} bytes`,
};

export function limitError(name: keyof Limits, limits: Limits, at: ErrorDetails): ProfpipeError {
  return new ProfpipeError("limit", SUBJECTS[name](limits[name]), {
    ...at,
    hint: (spell) =>
      `If the file is sound, raise the limit "${name}" (${spell("limits", `${name}=N`)}).`,
  });
}
