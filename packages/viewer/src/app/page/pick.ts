// The chosen row or frame, as the address has it.
import type { Place } from "@profpipe/core";

/** A function or a label's value, an object of a heap, or a leak by its path. */
export interface Pick extends Place {
  readonly id?: string;
  readonly leak?: string;
  /** How many like objects the one with `id` stands for. */
  readonly count?: number;
}

export function pickOf({ name, file, line, column, labels, id, leak, count = 1 }: Pick): string {
  if (leak !== undefined) return JSON.stringify({ name, leak, id });
  if (labels && !file) return JSON.stringify({ name, labels });
  return JSON.stringify(
    id === undefined
      ? { name, file: file || undefined, line: line || undefined, column, labels }
      : { name, id, count: count > 1 ? count : undefined },
  );
}

/** An address may have been cut, or typed. */
export function parsePick(text: string | undefined): Pick | undefined {
  try {
    const pick = JSON.parse(text ?? "") as Pick;
    const isText = [pick.file, pick.id, pick.leak].every(
      (each) => each === undefined || typeof each === "string",
    );
    return typeof pick.name === "string" && isText ? pick : undefined;
  } catch {
    return undefined;
  }
}
