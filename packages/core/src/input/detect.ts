import { messageOf, ProfpipeError } from "../errors.js";
import type { Head, Importer } from "../plugins/importer.js";
import type { Wording } from "../wording.js";
import type { ChunkQueue } from "./chunk-queue.js";
import { decodeUtf8 } from "./window.js";

/** The second look is for a report that comes after a long build log. */
const HEAD_SIZES = [1 << 16, 1 << 22];

/** Says what an input is, when no importer reads it, or `undefined`. */
export type Identify = (head: Head) => { what: string; hint?: Wording } | undefined;

/** The importers that `format` names: the one with that name, or the family `format-*`. */
export function selectFormat<I extends Importer>(importers: readonly I[], format: string): I[] {
  const exact = importers.filter(({ name }) => name === format);
  const chosen =
    exact.length > 0 ? exact : importers.filter((i) => i.name.startsWith(`${format}-`));
  if (chosen.length > 0) return chosen;
  throw new ProfpipeError("usage", `there is no format "${format}"`, {
    hint: `Choose from: ${namesOf(importers)}.`,
  });
}

/** The one importer that recognises the input. */
export async function detect(
  source: string,
  queue: ChunkQueue,
  importers: readonly Importer[],
  identify: Identify | undefined,
): Promise<Importer> {
  let head: Head = { bytes: new Uint8Array(0), text: "", complete: false };
  let possible: Importer[] = [];
  for (const size of HEAD_SIZES) {
    head = await peekHead(queue, size);
    const verdicts = importers.map((importer) => verdictOf(importer, head, source));
    const certain = importers.filter((_, i) => verdicts[i] === true);
    if (certain.length > 0) return theOnly(certain, source);
    possible = importers.filter((_, i) => verdicts[i] === "maybe");
    if (head.complete) break;
  }
  const known = identify?.(head);
  if (known) {
    const reason = `this is ${known.what}, which profpipe does not read`;
    throw new ProfpipeError("unknown-format", reason, { source, hint: known.hint });
  }
  if (possible.length > 0) return theOnly(possible, source);
  queue.throwIfFailed();
  throw unrecognised(source, head, importers);
}

async function peekHead(queue: ChunkQueue, size: number): Promise<Head> {
  const peeked = await queue.peek(size + 1);
  const bytes = peeked.subarray(0, size);
  return { bytes, text: decodeUtf8(bytes, 0, size), complete: peeked.length <= size };
}

function verdictOf(importer: Importer, head: Head, source: string): boolean | "maybe" {
  try {
    return importer.detect(head);
  } catch (cause) {
    const reason = `the importer "${importer.name}" failed in detect(): ${messageOf(cause)}`;
    throw new ProfpipeError("plugin", reason, { source, cause });
  }
}

function theOnly(importers: readonly Importer[], source: string): Importer {
  if (importers.length === 1) return importers[0];
  throw new ProfpipeError("ambiguous-format", `this could be any of ${namesOf(importers)}`, {
    source,
    hint: (spell) => `Name the format (${spell("format", "NAME")}).`,
  });
}

function unrecognised(source: string, head: Head, importers: readonly Importer[]): ProfpipeError {
  const position = { offset: 0 };
  if (head.complete && head.text.trim() === "") {
    return new ProfpipeError("unknown-format", "the input is empty", {
      source,
      position,
      hint: "The profiler probably was not switched on, or the run ended before its first sample or before the file was written.",
    });
  }
  const start = /[\0\uFFFD]/.test(head.text.slice(0, 40))
    ? `the bytes ${Array.from(head.bytes.subarray(0, 8), hexOf).join(" ")}`
    : JSON.stringify(head.text.trimStart().slice(0, 40));
  return new ProfpipeError("unknown-format", `unknown format; it begins with ${start}`, {
    source,
    position,
    hint: (spell) =>
      `Expected one of: ${namesOf(importers)}. If it is one, name it (${spell("format", "NAME")}) to see where it goes wrong.`,
  });
}

function hexOf(byte: number): string {
  return byte.toString(16).padStart(2, "0");
}

function namesOf(importers: readonly Importer[]): string {
  return importers.map(({ name }) => name).join(", ");
}
