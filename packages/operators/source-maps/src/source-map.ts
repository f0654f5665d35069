import {
  AnyMap,
  decodedMappings,
  type SectionedSourceMapInput,
  type SourceMapSegment,
  type TraceMap,
} from "@jridgewell/trace-mapping";
import type { Func, SourceRoot } from "@profpipe/core";
import { cached, MINIFIED_COLUMN, partitionPoint, redactFile } from "@profpipe/core/internal";
import type { FoundMap } from "./found-map.js";
import { declarationsIn } from "./names.js";
import { originalPath } from "./paths.js";
import { Script } from "./script.js";

/** A place in the script, and its original. Lines and columns count from 1. */
export interface Segment {
  readonly generated: { readonly line: number; readonly column: number };
  readonly source: number;
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** The original of the identifier that begins here. */
  readonly name: string | undefined;
}

export interface Original {
  readonly script: Script;
  /** False for a file that was written after the map, and so may have been edited. */
  readonly isCurrent: boolean;
}

/** A compiler may join the lines of one statement. More than this is not one statement. */
const LONGEST_STATEMENT = 20;
/** How many segments from a function's start are held against the script, and how many may miss. */
const [CHECKED, MOST_MISSES] = [32, 4];

/** One script's source map. */
export class SourceMap {
  /** The code that ran, if it is at hand. */
  readonly script: Script | undefined;
  /** The original files, by the map's numbers. */
  readonly files: readonly string[];
  readonly #found: FoundMap;
  readonly #root: SourceRoot;
  readonly #map: TraceMap;
  readonly #lines: readonly (readonly SourceMapSegment[] | undefined)[];
  readonly #originals = new Map<number, Original | undefined>();
  #declarations: Map<string, Func[]> | undefined;

  /** Throws if the map is broken. */
  constructor(found: FoundMap, root: SourceRoot) {
    const json = found.read();
    // A server may guard its maps with a first line that is no JSON.
    const data: unknown =
      typeof json === "string" ? JSON.parse(json.replace(/^\)\]\}.*/, "")) : json;
    if (!isWellFormed(data)) throw new TypeError("not a source map");
    this.#map = new AnyMap(data as SectionedSourceMapInput);
    this.#lines = decodedMappings(this.#map);
    if (this.#lines.every((segments) => !segments?.length)) throw new TypeError("no mappings");
    this.script = found.script;
    this.files = this.#map.resolvedSources.map((source) =>
      redactFile(originalPath(found.url, source)),
    );
    this.#found = found;
    this.#root = root;
  }

  /** The files that the map, or webpack's naming, says are not the user's. */
  get libraries(): string[] {
    const ignored = new Set([this.#map.ignoreList].flat());
    return this.files.filter((file, i) => ignored.has(i) || /^(webpack\/|external )/.test(file));
  }

  /** The text that the map has for a file, if it may be shown. */
  embeddedSource(file: string): { text: string; modified?: number } | undefined {
    const text = this.#found.isInside && this.#map.sourcesContent?.[this.files.indexOf(file)];
    const { hasMoved, modified } = this.#found;
    return typeof text === "string" ? { text, ...(!hasMoved && { modified }) } : undefined;
  }

  /** The text of a segment's file, to read names from. */
  originalOf({ source, file }: Segment): Original | undefined {
    if (!this.#originals.has(source)) {
      const embedded = this.#map.sourcesContent?.[source];
      const found = typeof embedded === "string" ? undefined : this.#root.find(file);
      // A map under the source root must not bring out names from files elsewhere.
      const mayRead = found?.isInside === true || !this.#found.isInside;
      const text = typeof embedded === "string" ? embedded : mayRead ? found?.read() : undefined;
      const isCurrent = !found || found.modified <= this.#found.modified;
      this.#originals.set(
        source,
        text === undefined ? text : { script: new Script(text), isCurrent },
      );
    }
    return this.#originals.get(source);
  }

  /** The functions of this name in the embedded sources. The first call reads them all. */
  declarationsOf(name: string): readonly Func[] {
    if (!this.#declarations) {
      const byName = (this.#declarations = new Map<string, Func[]>());
      this.files.forEach((file, source) => {
        const text = this.#map.sourcesContent?.[source];
        const script = new Script(typeof text === "string" ? text : "");
        for (const [name, offset] of declarationsIn(script.text)) {
          cached(byName, name, () => []).push({ name, file, ...script.placeOf(offset) });
        }
      });
    }
    return this.#declarations.get(name) ?? [];
  }

  /** The segment that covers a place in the script. */
  at(line: number, column: number): Segment | undefined {
    return this.#segment(line, this.#indexFrom(line, column + 1) - 1);
  }

  /** The first segment after a place in the script, within a few lines. */
  after(line: number, column: number): Segment | undefined {
    for (let row = line; row < line + LONGEST_STATEMENT; row++) {
      const segment = this.#segment(row, row === line ? this.#indexFrom(line, column + 1) : 0);
      if (segment) return segment;
    }
    return undefined;
  }

  /**
   * The original of a whole line, if it has just one. V8 gives no column for an executing line, so
   * in minified code that line is lost.
   *
   * @param within - The function that ran the line. What is before it does not count.
   */
  ofLine(line: number, within?: Func): Segment | undefined {
    const count = this.#lines[line - 1]?.length ?? 0;
    const isFirst = within?.line === line;
    const indent = this.script?.indentOf(line) ?? this.#lines[line - 1]?.at(0)?.[0] ?? 0;
    // A segment within the indentation may only repeat the end of the line before.
    const start = Math.min(this.#indexFrom(line, isFirst ? within.column : indent + 1), count - 1);
    let first: Segment | undefined;
    // Of a long line, the beginning and the end tell enough.
    for (let i = start; i < count; i = i - start < CHECKED || i === count - 1 ? i + 1 : count - 1) {
      const segment = this.#segment(line, i);
      if (!segment) continue;
      first ??= segment;
      const isStatement = !isFirst && indent > 0 && segment.generated.column < MINIFIED_COLUMN;
      const distance =
        segment.source === first.source ? Math.abs(segment.line - first.line) : Infinity;
      if (distance > (isStatement ? LONGEST_STATEMENT : 0)) return undefined;
    }
    return first;
  }

  /** False if the map is of another build: its segments then fall inside words, or beyond their line. */
  fits({ line, column }: Func): boolean {
    const { script } = this;
    let [checked, misses] = [0, 0];
    for (
      let row = Math.max(1, line);
      script && row <= this.#lines.length && checked < CHECKED;
      row++
    ) {
      const segments = this.#lines[row - 1] ?? [];
      for (
        let i = row === line ? this.#indexFrom(row, column) : 0;
        i < segments.length && checked < CHECKED;
        i++
      ) {
        const offset = script.offsetOf(row, segments[i][0] + 1);
        // Some maps have a segment for every character.
        const followsAnother = i > 0 && segments[i - 1][0] === segments[i][0] - 1;
        const splitsWord = offset > 0 && /^\w\w$/.test(script.text.slice(offset - 1, offset + 1));
        if (offset < 0 || (splitsWord && !followsAnother)) misses++;
        checked++;
      }
    }
    return misses <= (MOST_MISSES * checked) / CHECKED;
  }

  /** `undefined` for a segment that has no original, or an impossible one. */
  #segment(row: number, index: number): Segment | undefined {
    const [at = 0, source = -1, line = -1, column = -1, listed = -1] =
      this.#lines[row - 1]?.[index] ?? [];
    if (!this.#map.sources[source] || line < 0 || column < 0) return undefined;
    const name: unknown = this.#map.names[listed];
    return {
      generated: { line: row, column: at + 1 },
      source,
      file: this.files[source],
      line: line + 1,
      column: column + 1,
      name: typeof name === "string" ? name : undefined,
    };
  }

  /** The place of a line's first segment at or after a column. */
  #indexFrom(line: number, column: number): number {
    const segments = this.#lines[line - 1] ?? [];
    return partitionPoint(segments.length, (i) => segments[i][0] + 1 < column);
  }
}

/** The library also takes decoded mappings, which it does not check. */
function isWellFormed(map: unknown): boolean {
  const { mappings, sections } = Object(map) as {
    mappings?: unknown;
    sections?: { map?: unknown }[];
  };
  return sections
    ? sections.every((section) => isWellFormed(section.map))
    : typeof mappings === "string" && !/[^A-Za-z\d+/,;]/.test(mappings);
}
