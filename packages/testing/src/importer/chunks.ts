import { isProfpipeError } from "@profpipe/core";
import type { Finding } from "../failures.js";
import type { Compare } from "./compare.js";
import { chunksOf, describeOffset, describeOutcome, offsetsIn, run, type Trial } from "./run.js";

const CHUNK_SIZES = [1, 2, 3, 7, 61, 4093];
/** After this many, the rest of a large file comes whole. */
const MOST_CHUNKS = 50_000;

function* multiplesOf(size: number, length: number): Iterable<number> {
  for (let end = size; end < Math.min(length, size * MOST_CHUNKS); end += size) yield end;
}

export async function checkChunks(trial: Trial, compare: Compare): Promise<Finding> {
  const { name, bytes } = trial;
  const cuttings = [
    ...offsetsIn(bytes.length).map((offset) => ({
      how: `in two chunks that meet at ${describeOffset(bytes, offset)}`,
      ends: [offset],
    })),
    ...CHUNK_SIZES.map((size) => ({
      how: `${size} byte${size === 1 ? "" : "s"} at a time`,
      ends: multiplesOf(size, bytes.length),
    })),
  ];
  for (const { how, ends } of cuttings) {
    const got = compare(await run(trial, { data: chunksOf(bytes, ends) }));
    if (got === undefined) continue;
    return {
      did: `Read ${name} ${how}.`,
      expected: "the same events as from one chunk",
      got,
      fix: "A chunk may end anywhere, even inside a character. Use input.lines(), json() or binary(), or carry the unfinished end of a chunk over to the next.",
    };
  }

  const lent = bytes.slice();
  await run(trial, { data: lent });
  const written = lent.findIndex((byte, i) => byte !== bytes[i]);
  if (written < 0) return undefined;
  return {
    did: `Read ${name} from memory.`,
    expected: "the caller's bytes to stay as they were",
    got: `a change at byte ${written}`,
    fix: "Copy a chunk with slice() before writing to it.",
  };
}

export async function checkGzip(trial: Trial, compare: Compare): Promise<Finding> {
  const stream = new Blob([trial.bytes.slice()])
    .stream()
    .pipeThrough(new CompressionStream("gzip"));
  const zipped = new Uint8Array(await new Response(stream).arrayBuffer());
  const renamed = { ...trial, name: `${trial.name}.gz` };
  const got = compare(await run(renamed, { data: zipped }));
  if (got !== undefined) {
    return {
      did: `Gzipped ${trial.name} and read it as ${renamed.name}.`,
      expected: "the same events as from the plain file",
      got,
      fix: "`input` is already unzipped. Do not decide anything by the ending of input.name.",
    };
  }

  // All the content is there, so only the error from `input` can tell that the file is cut.
  const cut = await run(renamed, { data: zipped.subarray(0, -4) });
  if (isProfpipeError(cut.error, "truncated")) return undefined;
  return {
    did: `Gzipped ${trial.name} and cut off the last four bytes.`,
    expected: 'the error "truncated", which `input` throws',
    got: describeOutcome(cut),
    fix: "Let errors from `input` pass. If you catch one, hand it to out.recover(), which rethrows it unless the user asked for a partial result.",
  };
}
