import {
  checkMemory,
  collectStacks,
  type Field,
  type Frame,
  type Func,
  functionPicker,
  noteLines,
  type Origin,
  perPrefixId,
  type Place,
  placeOf,
  prefixesOf,
  ProfpipeError,
  type Reducer,
  type ReducerOptions,
  type SourceRoot,
  sourceRoot,
  type Table,
  type Unit,
  type Warning,
  weigh,
  type Weighed,
} from "@profpipe/core";
import { map, pipe } from "rxjs";
import { SourceFiles, type SourceText } from "./files.js";
import { type WeighedFunction, weighFunctions } from "./functions.js";

export interface AnnotatedSourceOptions extends ReducerOptions {
  readonly metric?: string;
  /** Lists the functions whose name matches or, if there are none, whose file does. */
  readonly match?: RegExp | string;
  /** How many functions to list. */
  readonly limit?: number;
  /** Only files under it are shown, and moved ones are looked for there. By default, the current folder. */
  readonly sourceRoot?: string | SourceRoot;
  /** Tells the user's code, whose absence is worth a warning, from a library's. By default all is the user's. */
  readonly isOwn?: (frame: Frame, origin: Origin) => boolean;
  /** Gets the code `source` for each listed file that is missing or does not fit the capture. */
  readonly onWarning?: (warning: Warning) => void;
}

/** One line of a function. */
export interface SourceRow extends Place {
  readonly file: string;
  readonly line: number;
  readonly self: number;
  readonly total: number;
  /** `null` where the file or the line is missing. A very long line is cut. */
  readonly text: string | null;
}

export interface SourceFunction extends Place, Pick<SourceText, "path" | "problem"> {
  readonly self: number;
  readonly total: number;
  /** The part of `self` whose line is unknown. It is on the line of the definition. */
  readonly unplaced: number;
  /** How many of the table's rows are its lines. They follow those of the function before. */
  readonly rowCount: number;
}

export interface SourceTable extends Table<SourceRow> {
  readonly metric: string;
  readonly unit: Unit;
  /** The weight of all events. */
  readonly total: number;
  /** The functions that are listed, costliest first. */
  readonly functions: readonly SourceFunction[];
  /** How many more there are. */
  readonly unlisted: number;
}

/** The lines without weight that are shown on each side of one that has some. */
const CONTEXT = 3;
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
    collectStacks({ metric, from, labels: [], implyStacks: false }),
    map((stacks): SourceTable => {
      const weighed = weigh(noteLines(stacks, "line"));
      const { origins } = stacks;
      const all = [...weighFunctions(weighed).values()];
      if (all.length === 0 && weighed.entries.length > 0) throw noLines(origins[0]);
      const files = new SourceFiles(root, origins, all);
      const isUsers = ({ frame }: WeighedFunction): boolean => isOwn(frame, origins[0]);

      const matches = pick?.(all.map(({ frame }) => frame.func));
      const ranked = matches
        ? all.filter((_, i) => matches[i]).sort((a, b) => Math.abs(b.total) - Math.abs(a.total))
        : byCost(all, weighed, (each) => isUsers(each) || files.has(each.frame.func.file, false));

      const rows: SourceRow[] = [];
      const warned = new Set<string>();
      const functions = ranked.slice(0, limit).map((each): SourceFunction => {
        const file = each.frame.func.file;
        const { lines, ...facts } = files.textOf(file, isUsers(each));
        if (facts.problem && !warned.has(file) && (lines || matches || isUsers(each))) {
          warned.add(file);
          onWarning?.({ code: "source", message: `${file} ${facts.problem}.` });
        }
        const own = rowsOf(each, lines);
        for (const row of own) rows.push(row);
        const { frame, self, total, unplaced } = each;
        return {
          ...placeOf(frame, "function"),
          self,
          total,
          unplaced,
          ...facts,
          rowCount: own.length,
        };
      });

      const { unit, total } = weighed;
      const columns: Field[] = [
        { key: "self", title: "self", unit, shareOf: total },
        { key: "total", title: "total", unit, shareOf: total },
        { key: "name", title: "function" },
        { key: "text", title: "source" },
      ];
      const unlisted = ranked.length - functions.length;
      return { kind: "table", ...weighed.head, functions, unlisted, columns, rows };
    }),
  );
}

/** By the weight of the stacks in which each is the innermost function that can be shown. */
function byCost(
  functions: readonly WeighedFunction[],
  weighed: Weighed,
  canShow: (each: WeighedFunction) => boolean,
): WeighedFunction[] {
  const costs = new Map<Func, number>(
    functions.filter(canShow).map(({ frame }) => [frame.func, 0]),
  );
  const innermost = perPrefixId(-1, (outer, frame) => (costs.has(frame.func) ? frame.id : outer));
  for (const entry of weighed.entries) {
    const id = innermost(entry.stack);
    if (id < 0 || entry.stack === null) continue;
    const { func } = prefixesOf(entry.stack.frame.table).frames[id];
    costs.set(func, (costs.get(func) as number) + weighed.weightOf(entry));
  }
  const costOf = ({ frame }: WeighedFunction): number => Math.abs(costs.get(frame.func) ?? 0);
  return functions.toSorted(
    (a, b) =>
      costOf(b) - costOf(a) ||
      Math.abs(b.self) - Math.abs(a.self) ||
      Math.abs(b.total) - Math.abs(a.total),
  );
}

/** The definition and the lines that have weight, with their surroundings. */
function rowsOf(
  { frame, lines: weights }: WeighedFunction,
  lines: readonly string[] = [],
): SourceRow[] {
  const { name, file, line: defined, column } = frame.func;
  const numbers = new Set(weights.keys());
  for (const line of [defined, ...weights.keys()].filter((line) => line > 0)) {
    const first = Math.max(line - CONTEXT, line < defined ? 1 : defined, 1);
    for (let near = first; near <= Math.min(line + CONTEXT, lines.length); near++)
      numbers.add(near);
  }
  return [...numbers]
    .sort((a, b) => a - b)
    .map((line) => {
      const whole = lines.at(line - 1);
      // In minified code, the function is the only part of its line that is of interest.
      const start =
        line === defined && (whole?.length ?? 0) > LONGEST_TEXT
          ? Math.max(0, column - name.length - 1)
          : 0;
      const text = whole?.slice(start, start + LONGEST_TEXT) ?? null;
      checkMemory();
      return { name, file, line, self: 0, total: 0, ...weights.get(line), text };
    });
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
