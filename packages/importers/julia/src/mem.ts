import {
  type Head,
  type Importer,
  type Input,
  metrics,
  type Output,
  type Sample,
} from "@profpipe/core";
import { runtime } from "./runtime.js";

/**
 * Reads the `.mem` files of `julia --track-allocation`: bytes for each line of one source file.
 * They name no functions, so each line is a function of its own, named by its code.
 */
export function juliaMem(): Importer<Sample> {
  return {
    apiVersion: 1,
    name: "julia-mem",
    runtime,
    description: "Julia bytes per source line, from --track-allocation",
    howToCapture:
      "julia --track-allocation=user script.jl writes script.jl.PID.mem on exit.\n" +
      "To leave compilation out, run the work once, call Profile.clear_malloc_data(), and run it again.",
    whyEmpty: "No line of this file allocated, or none did after Profile.clear_malloc_data().",
    detect,
    read,
  };
}

/** A counter is right-aligned in so many columns, and pushes the code right if it is longer. */
const WIDTH = 9;
const COUNTER = /^[ \u00a0]*(-|\d+)(?=\s|$)/;

/** A line of the file. `bytes` is `undefined` where Julia kept no counter. */
interface Row {
  readonly bytes: number | undefined;
  readonly code: string;
}

function parseRow(line: string): Row | undefined {
  const match = COUNTER.exec(line);
  if (!match || match[0].length < WIDTH) return undefined;
  const bytes = match[1] === "-" ? undefined : Number(match[1]);
  return { bytes, code: line.slice(match[0].length + 1).trimEnd() };
}

/** Dashes alone could be a YAML list, and numbers alone any table, so look for them together. */
function detect({ text, complete }: Head): boolean | "maybe" {
  const lines = text.split(/\r\n?|\n/).filter((line) => line.trim() !== "");
  if (!complete) lines.pop();
  let run = 0;
  let counters = 0;
  for (const line of lines) {
    const row = parseRow(line);
    run = row ? run + 1 : 0;
    counters = row ? counters + Number(row.bytes !== undefined) : 0;
    if (counters > 0 && counters < run) return true;
  }
  return run > 0 && run === lines.length && lines[0].startsWith(" ") && "maybe";
}

async function read(input: Input, out: Output): Promise<void> {
  if (/\.cov(\.gz)?$/.test(input.name)) {
    input.fail("a .cov file looks like a .mem file, but counts runs of each line and not bytes", {
      hint: "Run Julia with --track-allocation=user instead of --code-coverage.",
    });
  }
  const file = input.name.replace(/(\.\d+)?\.mem(\.gz)?$/, "");
  /** The code of each line so far. */
  const source: string[] = [];
  const sourceOf = (name: string): { text: string } | undefined =>
    name === file ? { text: source.join("\n") } : undefined;
  const capture = out.begin({ metrics: [metrics.bytes], runtime: { ...runtime, sourceOf } });
  let skipped = 0;
  let incomplete = false;
  /** The first line of other text after a row. No row may follow it. */
  let stray: number | undefined;
  let last = "";

  const { terminated } = await input.lines((text, number) => {
    last = text;
    if (text.trim() === "") return;
    // Trimming a pasted text takes the padding of its first line, and every number depends on it.
    const row = parseRow(number === 1 ? text.replace(/^-/, "-".padStart(WIDTH)) : text);
    if (row === undefined) {
      if (source.length > 0) stray ??= number;
      skipped++;
      // A counter that has lost its place or gained separators, rather than a sentence.
      incomplete ||= /^\s*\d[\d,.]* {2}|^ +\d[\d,.]* /.test(text);
      return;
    }
    if (stray !== undefined) input.fail(EXPECTED_ROW, { position: { line: stray } });
    const line = source.push(row.code);
    // A counter without code is a line that was cut, perhaps within its digits.
    if (!row.bytes || row.code === "") return;
    if (!Number.isSafeInteger(row.bytes)) input.fail("this counter is too large to be real");
    const frame = out.frame({ func: { name: row.code.trim(), file, line }, line });
    capture.sample({ stack: out.push(null, frame), values: [row.bytes] });
  });

  if (!terminated && /^\s*\d+\s*$/.test(last)) input.truncated("the last line has no code");
  if (source.length === 0 && skipped > 0) input.fail(EXPECTED_ROW, { position: { line: 1 } });
  const period = periodOf(source);
  if (period !== undefined) {
    input.fail(`the source begins again after ${period} lines, so several .mem files were joined`, {
      position: { line: period + 1 },
      hint: "Give them as separate files, which are added together.",
    });
  }
  if (skipped === 0) return;
  out.warn("skipped-text", `skipped ${skipped} line(s) without a counter column`, { incomplete });
}

/** A real file may well repeat fewer different lines than this. */
const FEWEST_DISTINCT = 3;

/** The length of the text of which `lines` is several whole copies, if it is. */
function periodOf(lines: readonly string[]): number | undefined {
  if (new Set(lines).size < FEWEST_DISTINCT) return undefined;
  for (let period = FEWEST_DISTINCT; period * 2 <= lines.length; period++) {
    if (lines.length % period === 0 && lines.every((line, i) => line === lines[i % period])) {
      return period;
    }
  }
  return undefined;
}

const EXPECTED_ROW = `expected bytes or "-", right-aligned in ${WIDTH} columns, and then the code`;
