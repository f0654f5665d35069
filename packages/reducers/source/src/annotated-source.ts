import {
  checkMemory,
  collectStacks,
  type Field,
  formatName,
  formatValue,
  type Frame,
  type Origin,
  type Place,
  placeOf,
  ProfpipeError,
  type Reducer,
  type ReducerOptions,
  type SourceRoot,
  sourceRoot,
  type Table,
  type Unit,
  type Warning,
  weigh,
} from "@profpipe/core";
import { functionPicker, noteLines } from "@profpipe/core/internal";
import { map, pipe } from "rxjs";
import { placeCalls } from "./calls.js";
import { excerptOf } from "./excerpt.js";
import { SourceFiles, type SourceText } from "./files.js";
import {
  byCost,
  joinLines,
  type WeighedFunction,
  weighFunctions,
  weighLineless,
} from "./functions.js";

export interface AnnotatedSourceOptions extends ReducerOptions {
  readonly metric?: string;
  /** Lists the functions whose name matches or, if there are none, whose file does. */
  readonly match?: RegExp | string;
  /** How many functions to list. */
  readonly limit?: number;
  /** Without `match`, leaves out the functions that cost less than this share of the total, but for the first. */
  readonly minShare?: number;
  /** Only files under it are shown, and moved ones are looked for there. By default, the current folder. */
  readonly sourceRoot?: string | SourceRoot;
  /** Tells the user's code, whose absence is worth a warning, from a library's. By default all is the user's. */
  readonly isOwn?: (frame: Frame, origin: Origin) => boolean;
  /** Gets `missing-source` for each listed file that cannot be shown, and `stale-source` for one that does not fit. */
  readonly onWarning?: (warning: Warning) => void;
}

/** One line of a function. */
export interface SourceRow extends Place {
  readonly file: string;
  readonly line: number;
  readonly self: number;
  readonly total: number;
  /** The part of `total` whose line the capture does not give: only this one calls that callee by name. */
  readonly inferred?: number;
  /** `null` where the file or the line is missing. A very long line is cut. */
  readonly text: string | null;
}

export interface SourceFunction extends Place, Pick<SourceText, "path" | "problem"> {
  readonly self: number;
  readonly total: number;
  /** The part of `self` whose line is unknown. It is on the line of the definition. */
  readonly unplaced: number;
  /** The part of `total` whose line is neither known nor inferred, be it its own or a call's. */
  readonly unplacedTotal: number;
  /** A line outside the function that the capture gives it. Its weight is among `unplaced`. */
  readonly strayLine?: number;
  /** How many of the table's rows are its lines. They follow those of the function before. */
  readonly rowCount: number;
}

export interface SourceTable extends Table<SourceRow> {
  readonly metric: string;
  readonly unit: Unit;
  /** The weight of all events. */
  readonly total: number;
  /** The part of `total` whose stacks lack frames, by the label `unplaced`. It may be any line's. */
  readonly unplaced: number;
  /** The functions that are listed, costliest first. */
  readonly functions: readonly SourceFunction[];
  /** How many more there are. */
  readonly unlisted: number;
}

const LONGEST_TEXT = 500;

/**
 * The source of the costliest functions, with self and total weight for each line. A function's
 * cost includes what it calls in libraries whose source is not at hand.
 *
 * @example
 * ```ts
 * await write(samples.pipe(annotatedSource({ limit: 3 }), map(listing)), text(), process.stdout);
 * ```
 */
export function annotatedSource(options: AnnotatedSourceOptions = {}): Reducer<SourceTable> {
  const { metric, from, match, limit, isOwn = () => true, onWarning } = options;
  const pick = match === undefined ? undefined : functionPicker("source", match);
  const root = sourceRoot(options.sourceRoot);
  return pipe(
    collectStacks({ metric, from, labels: ["unplaced"], implyStacks: false }),
    map((stacks): SourceTable => {
      const weighed = weigh(noteLines(stacks, "line"));
      const { origins } = stacks;
      const all = joinLines([...weighFunctions(weighed).values()], origins);
      if (all.length === 0 && weighed.entries.length > 0) throw noLines(origins[0]);
      const files = new SourceFiles(root, origins, all, (frame) => isOwn(frame, origins[0]));

      const matches = pick?.(all.map(({ frame }) => frame.func));
      const ranked = matches
        ? all.filter((_, i) => matches[i]).sort((a, b) => Math.abs(b.total) - Math.abs(a.total))
        : byCost(all, weighed, (each) => files.canShow(each.frame), options.minShare ?? 0);

      const listed = ranked.slice(0, limit);
      // Reading a file takes from its functions the lines that lie outside them.
      for (const { frame } of listed) files.textOf(frame);
      placeCalls(listed, weighed, (caller, callee) => files.lineOfCall(caller, callee));

      const rows: SourceRow[] = [];
      const warnings = new Map<string, string>();
      const functions = listed.map((each): SourceFunction => {
        const { lines = [], taken, ...facts } = files.textOf(each.frame);
        const { frame, self, total, unplaced, unplacedTotal = unplaced, strayLine } = each;
        if (facts.problem && (matches || files.canShow(frame)))
          warnings.set(
            `${frame.func.file} ${facts.problem}.`,
            lines.length > 0 ? "stale-source" : "missing-source",
          );
        const numbers = excerptOf(each, lines, taken);
        for (const line of numbers) rows.push(rowOf(each, line, lines.at(line - 1)));
        return {
          ...placeOf(frame, "function"),
          self,
          total,
          unplaced,
          unplacedTotal,
          ...(strayLine && { strayLine }),
          ...facts,
          rowCount: numbers.length,
        };
      });
      for (const [message, code] of warnings) onWarning?.({ code, message });

      const { unit, total } = weighed;
      const columns: Field[] = [
        { key: "self", title: "self", unit, shareOf: total },
        { key: "total", title: "total", unit, shareOf: total },
        { key: "name", title: "function" },
        { key: "text", title: "source" },
      ];
      const unlisted = (matches ? ranked : all).length - functions.length;
      const unplaced = weighed.entries
        .filter(({ labels }) => labels.unplaced !== undefined)
        .reduce((sum, entry) => sum + weighed.weightOf(entry), 0);
      const lineless = weighLineless(weighed, all)
        .filter(([, self]) => self > total / 20)
        .map(
          ([func, self]) =>
            `${formatName(func)} in ${func.file} has ${formatValue(self, unit)} of its own, but no line, so it is not listed.`,
        );
      const notes = [...(weighed.head.notes ?? []), ...lineless];
      const head = { ...weighed.head, ...(notes.length > 0 && { notes }) };
      return { kind: "table", ...head, unplaced, functions, unlisted, columns, rows };
    }),
  );
}

function rowOf(
  { frame, lines: weights }: WeighedFunction,
  line: number,
  whole: string | undefined,
): SourceRow {
  const { name, file, line: defined, column } = frame.func;
  // In minified code, the function is the only part of its line that is of interest.
  const isCrowded = line === defined && whole !== undefined && whole.length > LONGEST_TEXT;
  const start = isCrowded ? Math.max(0, column - name.length - 1) : 0;
  checkMemory();
  const text = whole?.slice(start, start + LONGEST_TEXT) ?? null;
  return { name, file, line, self: 0, total: 0, ...weights.get(line), text };
}

function noLines({ source, format }: Origin): ProfpipeError {
  return new ProfpipeError(
    "usage",
    `these ${format} events have no files and lines, so there is no source to show`,
    {
      source,
      hint: "`profpipe top` shows what they have.",
    },
  );
}
