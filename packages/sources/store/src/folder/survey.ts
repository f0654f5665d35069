// Finds the captures of a day, and the segments that are damaged.
import { ProfpipeError } from "@profpipe/core";
import type { KnownCapture } from "../backend.js";
import type { CaptureRow } from "../schema.js";
import { asDamage, DamagedFile } from "./damaged-file.js";
import { type Files, type Found, TABLE_NAMES } from "./files.js";
import { checkCaptures, figuresOf } from "./layout1.js";
import { decodeRows } from "./parquet.js";
import { Sums } from "./sums.js";

export interface Located extends CaptureRow {
  readonly segment: Found;
  /** Its first row in the segment's samples. */
  readonly start: number;
}

export interface Damage {
  readonly segment: Found;
  readonly error: DamagedFile;
  /** What the segment had, if that can still be told. */
  readonly captures?: readonly KnownCapture[];
}

export interface Survey {
  /** Those of the segments in which no damage was found. */
  readonly captures: readonly Located[];
  readonly damaged: readonly Damage[];
}

export interface SurveyOptions {
  /** Passes over the segments that have none of these captures. */
  readonly ids?: ReadonlySet<bigint>;
  /** Checks every file, and not only what it takes to select captures. */
  readonly thorough?: boolean;
}

/** How often work begins anew because another process has merged its files. */
export const ATTEMPTS: number = 8;

export async function survey(
  files: Files,
  day: string,
  options: SurveyOptions = {},
): Promise<Survey> {
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    const result = await surveyOnce(files, day, options);
    if (result) return result;
  }
  throw keepsChanging(files.root);
}

export function keepsChanging(source: string): ProfpipeError {
  const reason = "captures were merged again and again while they were read";
  return new ProfpipeError("unreadable", reason, { source, hint: "Try again." });
}

export class Pruned extends ProfpipeError {
  constructor(source: string) {
    super("unreadable", "captures were pruned while they were read", {
      source,
      hint: "Try again.",
    });
  }
}

/** It is `undefined` if a segment was removed meanwhile. */
async function surveyOnce(
  files: Files,
  day: string,
  { ids, thorough }: SurveyOptions,
): Promise<Survey | undefined> {
  const captures: Located[] = [];
  const damaged: Damage[] = [];
  for (const segment of await files.segments(day)) {
    const { state, only } = segment;
    if (state === "adding" || state === "removing") continue;
    if (ids && only !== undefined && !ids.has(only)) continue;
    let rows: Located[] | undefined;
    try {
      rows = await capturesIn(files, segment);
      if (ids && only === undefined && !rows.some(({ capture }) => ids.has(capture))) continue;
      if (segment.layout === 1) await checkCaptures(files, segment, rows);
      if (thorough) await checkFiles(files, segment, rows);
      captures.push(...rows);
    } catch (error) {
      const damage = asDamage(error);
      if (state === "finished" && !files.isFinished(segment)) return undefined;
      damaged.push({ segment, error: damage, captures: await knownIn(files, segment, rows) });
    }
  }
  return { captures, damaged };
}

async function capturesIn(files: Files, segment: Found): Promise<Located[]> {
  let end = 0;
  const rows = await files.read("captures", segment, decodeRows<CaptureRow>);
  return rows.map((row) => ({ ...row, segment, start: (end += row.row_count) - row.row_count }));
}

async function checkFiles(files: Files, segment: Found, rows: readonly Located[]): Promise<void> {
  if (segment.layout === 2) {
    for (const table of TABLE_NAMES) await files.read(table, segment, () => {});
  } else {
    const ranges = rows.map((row, rank) => ({ ...row, group: 0, rank }));
    await new Sums(1, new Map()).add(files, segment, ranges);
  }
}

async function knownIn(
  files: Files,
  segment: Found,
  rows: readonly CaptureRow[] | undefined,
): Promise<readonly KnownCapture[] | undefined> {
  const { day, only, layout } = segment;
  const listed = rows ?? (layout === 2 ? await files.listedCaptures(segment) : undefined);
  const known = listed?.map(({ capture, time, name }) => ({ capture, day, time, name }));
  if (only === undefined) return known;
  return [known?.find(({ capture }) => capture === only) ?? { capture: only, day }];
}

/** The damage that matters: a segment is mended once each of its captures is in another one. */
export async function unmended(files: Files, { captures, damaged }: Survey): Promise<Damage[]> {
  const whole = new Set(captures.map(({ capture }) => capture));
  const left: Damage[] = [];
  let figures: string[] | undefined;
  for (const damage of damaged) {
    const { segment } = damage;
    if (damage.captures?.every(({ capture }) => whole.has(capture))) continue;
    // In layout 1 only the file in `captures` has the ids, so the figures are all there is to go by.
    if (segment.layout === 1 && segment.only === undefined) {
      figures ??= await newFigures(files, captures);
      const lost = await figuresOf(files, segment).catch(asDamage);
      if (!(lost instanceof DamagedFile) && takeAll(figures, [...lost.values()])) continue;
    }
    left.push(damage);
  }
  return left;
}

/** Those of each capture in layout 2, as every capture is that was added again. */
async function newFigures(files: Files, captures: readonly Located[]): Promise<string[]> {
  const ids = new Map(captures.map(({ load, capture }) => [load, capture]));
  const figures = new Map<bigint | undefined, string>();
  for (const segment of new Set(captures.map(({ segment }) => segment))) {
    const loads = segment.layout === 2 ? await figuresOf(files, segment).catch(asDamage) : [];
    if (loads instanceof DamagedFile) continue;
    for (const [load, text] of loads) figures.set(ids.get(load), text);
  }
  return [...figures.values()];
}

/** One capture stands in for only one that was lost. */
function takeAll(available: string[], wanted: readonly string[]): boolean {
  const take = (text: string): boolean =>
    available.includes(text) && available.splice(available.indexOf(text), 1).length > 0;
  return wanted.length > 0 && wanted.every(take);
}
