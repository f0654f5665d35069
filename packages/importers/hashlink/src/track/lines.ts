import { parseFrame, UNKNOWN } from "../frames.js";

export type Kind = "alloc" | "cast" | "dynfield" | "dyncall";

/** What a header line adds up. `dynamic` is `dynfield` and `dyncall` together. */
export type Tally = "alloc" | "cast" | "dynamic";

export interface Header {
  readonly tally: Tally;
  readonly count: number;
  readonly bytes: number;
}

/** A row's first line. Its numbers are as printed, so they may have wrapped. */
export interface Row {
  readonly kind: Kind;
  /** False in the layout of `alloc.dump`. */
  readonly hasKeyword: boolean;
  readonly count: number;
  readonly bytes: number;
  readonly type: string;
  readonly field?: string;
}

const HEADER =
  /^(-?\d{1,15}) total (?:allocs \((-?\d{1,15}) bytes\)|(casts)|dynamic accesses\/calls)$/;
const ROW_START = /^(?:(alloc|cast|dynfield|dyncall)\s+)?(-?\d{1,15}) /;
const BYTES = /^ \((-?\d{1,15}) bytes\)$/;

// Each of these takes a line that has been trimmed.

export function parseHeader(line: string): Header | undefined {
  const match = HEADER.exec(line);
  if (!match) return undefined;
  const [, count, bytes, casts] = match as (string | undefined)[];
  const tally = bytes !== undefined ? "alloc" : casts ? "cast" : "dynamic";
  return { tally, count: Number(count), bytes: Number(bytes ?? 0) };
}

export function parseRow(line: string): Row | undefined {
  const start = ROW_START.exec(line);
  if (!start) return undefined;
  const keyword = start[1] as Kind | undefined;
  const row = { kind: keyword ?? "alloc", hasKeyword: !!keyword, count: +start[2], bytes: 0 };
  const rest = line.slice(start[0].length);
  switch (row.kind) {
    case "alloc": {
      const typeEnd = rest.lastIndexOf(" (");
      const bytes = typeEnd > 0 ? BYTES.exec(rest.slice(typeEnd)) : null;
      return bytes ? { ...row, type: rest.slice(0, typeEnd), bytes: +bytes[1] } : undefined;
    }
    case "cast":
      return { ...row, type: rest };
    case "dynfield":
      return withField(row, rest);
    case "dyncall":
      return rest.endsWith("()") ? withField(row, rest.slice(0, -2)) : undefined;
  }
}

function withField(row: Omit<Row, "type">, text: string): Row | undefined {
  const dot = typeEnd(text);
  return dot > 0 ? { ...row, type: text.slice(0, dot), field: text.slice(dot + 1) } : undefined;
}

/** The dot between a type and a field. Both may have dots, but a class's own fields have none. */
function typeEnd(text: string): number {
  const builtIn = /^(?:dynobj|dynamic)\./.exec(text);
  if (builtIn) return builtIn[0].length - 1;
  if (!/^(?:\w+<|\()/.test(text)) return text.lastIndexOf(".");
  for (let at = 0, depth = 0; at < text.length; at++) {
    if (text[at] === "<" || text[at] === "(") depth++;
    else if (text[at] === ">" || text[at] === ")") depth--;
    else if (text[at] === "." && depth === 0) return at;
  }
  return -1;
}

/** True for text that can only be a frame, and a whole one. */
export function isFrame(line: string): boolean {
  if (line === UNKNOWN || / \[0x[\da-f]{1,16}\]$/.test(line)) return true;
  const { name, file } = parseFrame(line).func;
  return file !== undefined && !name.includes(" ");
}

/** The line with which Profpipe.hx begins a dump, once tracking has been on. */
export interface Preamble {
  readonly depth: number;
  /** The bytes that the collector counted while tracking was on. It rounds each size up. */
  readonly collected: number;
}

export function parsePreamble(text: string): Preamble | undefined {
  const found = /^profpipe 1: depth (\d{1,3}), the collector gave out ([\d.e+]{1,24}) bytes$/.exec(
    text,
  );
  return found ? { depth: Number(found[1]), collected: Number(found[2]) } : undefined;
}
