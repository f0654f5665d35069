import type { Head, Importer, Input, Output } from "@profpipe/core";
import {
  beginAllocations,
  beginCpu,
  type EmitRecord,
  type JuliaEvent,
  type ProfileRecord,
  WHY_EMPTY,
} from "../profile.js";
import { Backlog } from "./backlog.js";
import { amount } from "./fields.js";
import { RecordParser } from "./record-parser.js";
import { RecordDecoder, type RecordKind } from "./records.js";
import { runtime } from "../runtime.js";

/**
 * Reads Julia's allocation results or CPU samples as plain JSON, streamed:
 * `{sample_rate, allocs: [...]}` or `{delay, samples: [...]}`.
 */
export function juliaJson(): Importer<JuliaEvent> {
  return {
    apiVersion: 1,
    name: "julia-json",
    runtime,
    description: "Julia allocation results or CPU samples, as plain JSON",
    howToCapture: [
      "For tools of your own; from Julia itself, julia-capture is far smaller. Write one of:",
      '  {"sample_rate": RATE, "allocs": [{"type": NAME, "size": BYTES, "stacktrace": FRAMES}]}',
      '  {"delay": SECONDS, "samples": [{"stacktrace": FRAMES}]}',
      'FRAMES is a list of {"func": NAME, "file": PATH, "line": NUMBER}, leaf first.',
    ].join("\n"),
    whyEmpty: WHY_EMPTY,
    detect,
    read,
  };
}

const RECORDS = /"(?:allocs|samples)"\s*:\s*\[\s*\{/;
const STACKTRACE = /"stacktrace"\s*:\s*\[\s*(?:\]|\{\s*")/;
const FUNC = /"func"\s*:/;
const STATED = /\{\s*"(?:sample_rate"[^"]{1,99}"allocs|delay"[^"]{1,99}"samples)"\s*:\s*\[/;
const EMPTY = /\{\s*"(?:allocs|samples)"\s*:\s*\[\s*\]\s*(?:\}|,\s*"(?:sample_rate|delay)")/;
const OPENING = /\{\s*"(?:sample_rate"\s*:|allocs"\s*:\s*\[)/;

function detect({ text }: Head): boolean | "maybe" {
  const start = text.search(/^[ \t]*\{/m);
  if (start < 0) return false;
  const opening = text.slice(start, start + 256).trimStart();
  if (opening.search(STATED) === 0 || opening.search(EMPTY) === 0) return true;
  if (RECORDS.test(text) && STACKTRACE.test(text)) return FUNC.test(text) || "maybe";
  return opening.search(OPENING) === 0 && "maybe";
}

/** The member that says how each kind of record was sampled. */
const SAMPLING = { allocs: "sample_rate", samples: "delay" } as const;

async function read(input: Input, out: Output): Promise<void> {
  const json = input.json();
  const sampling = new Map<string, number | undefined>();
  let kind: RecordKind | undefined;
  let backlog: Backlog | undefined;

  function begin(of: RecordKind, ordered: boolean): EmitRecord {
    const value = sampling.get(SAMPLING[of]);
    return (of === "allocs" ? beginAllocations(out, value) : beginCpu(out, value, ordered)).emit;
  }

  async function readSampling(key: string): Promise<void> {
    if (sampling.has(key)) input.fail(`"${key}" is given twice`);
    const value = (await json.value()) ?? undefined;
    if (value !== undefined && !amount.accepts(value)) {
      input.fail(`"${key}" must be ${amount.expected}`);
    }
    sampling.set(key, value);
  }

  async function readRecords(key: RecordKind): Promise<void> {
    if (kind !== undefined) {
      input.fail(`"${key}" follows "${kind}"`, { hint: "Write one profile to a file." });
    }
    kind = key;
    const emit = sampling.has(SAMPLING[key]) ? begin(key, true) : undefined;
    if (!emit) backlog = new Backlog();
    const take = (record: ProfileRecord): void => (emit ? emit(record, 1) : backlog?.add(record));
    const parser = new RecordParser(new RecordDecoder(key, input, out));
    await json.scanItems((scanner) => take(parser.read(scanner)));
  }

  try {
    await json.members(async (key) => {
      if (key === "sample_rate" || key === "delay") await readSampling(key);
      else if (key === "allocs" || key === "samples") await readRecords(key);
    });
    if (kind === undefined) input.fail('expected an "allocs" or a "samples" array');
  } catch (error) {
    out.recover(error);
  }
  if (kind !== undefined) backlog?.flush(begin(kind, false));
}
