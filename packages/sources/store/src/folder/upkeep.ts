// Compacting and pruning: all that removes files from a store.
import { groupBy } from "@profpipe/core/internal";
import { type Backend, type CompactOptions, readWhole, type UpkeepOptions } from "../backend.js";
import { batchesOf, BATCH_ROWS, columnsOf } from "../columns.js";
import { type CaptureRow, DAY_MS } from "../schema.js";
import { compare, labelsOf, select, valuesByLabel } from "../selection.js";
import { statsOf } from "./disk.js";
import type { Files, Found } from "./files.js";
import { type Damage, type Located, Pruned, survey, unmended } from "./survey.js";

export class Upkeep {
  readonly #backend: Backend;
  readonly #files: Files;
  readonly #onNote: UpkeepOptions["onNote"];

  constructor(backend: Backend, files: Files, { onNote }: UpkeepOptions) {
    this.#backend = backend;
    this.#files = files;
    this.#onNote = onNote;
  }

  async compact({
    dropDamaged,
    onDamage,
  }: CompactOptions): Promise<{ removed: number; written: number }> {
    const done = { removed: 0, written: 0 };
    const errors: Error[] = [];
    for (const day of await this.#files.days()) {
      const found = await survey(this.#files, day, { thorough: true });
      const kept = new Set(await unmended(this.#files, found));
      for (const damage of found.damaged) {
        const isMended = !kept.has(damage);
        if (!isMended && !dropDamaged) continue;
        const note = (): void => {
          kept.delete(damage);
          this.#onNote?.(isMended ? mendedNote(damage) : droppedNote(damage, found.captures));
        };
        await this.#files.remove(day, this.#removable([damage.segment]), note);
      }
      for (const { error } of kept) (onDamage ?? errors.push.bind(errors))(error);
      // A day stays as it is until it is mended, so that any of its files can be copied back.
      if (kept.size > 0) continue;
      await this.#merge(day, found.captures, done);
      await this.#sweep(day);
    }
    if (errors.length > 0) throw errors[0];
    return done;
  }

  async prune(before: string): Promise<string[]> {
    const pruned = new Set<string>();
    for (const day of (await this.#files.days()).filter((each) => each < before)) {
      const segments = (await this.#files.segments(day)).filter((each) => !isUnfinished(each));
      await this.#files.remove(day, this.#removable(segments), () => {
        if (!pruned.has(day)) {
          this.#onNote?.({ code: "pruned", message: `Deleted the captures of ${day}.` });
        }
        pruned.add(day);
      });
      if (await this.#sweep(day)) pruned.add(day);
    }
    return [...pruned];
  }

  async #merge(
    day: string,
    all: readonly Located[],
    done: { removed: number; written: number },
  ): Promise<void> {
    const bySegment = groupBy(all, ({ segment }) => segment);
    const isSmall = (captures: readonly Located[]): boolean =>
      captures.reduce((sum, each) => sum + each.row_count, 0) < BATCH_ROWS / 2;
    // Writing a segment of layout 1 again gives it checksums.
    const isOld = ({ layout }: Found): boolean => layout === 1;
    const segments = this.#removable(
      [...bySegment].flatMap(([each, captures]) => (isOld(each) || isSmall(captures) ? each : [])),
    );
    if (segments.length < 2 && !segments.some(isOld)) return;
    const captures = select(
      segments.flatMap((segment) => bySegment.get(segment) ?? []),
      {},
    );
    try {
      for (const batch of batchesOf(byLabels(captures))) {
        const contents = await readWhole(this.#backend, batch);
        await this.#backend.write(day, () => columnsOf(batch, contents));
        done.written++;
      }
    } catch (error) {
      if (error instanceof Pruned) return;
      throw error;
    }
    // Until now each capture was there twice, which readers count once.
    await this.#files.remove(day, segments, () => done.removed++);
  }

  /** Removes what killed processes left, and says whether there was any. */
  async #sweep(day: string): Promise<boolean> {
    // A newer file may be a living writer's.
    const isStale = (path: string): boolean =>
      (statsOf(path)?.mtimeMs ?? Infinity) < Date.now() - DAY_MS;
    const left = (await this.#files.segments(day)).filter(
      ({ state, paths }) => state === "removing" || (state === "adding" && paths.every(isStale)),
    );
    let isSwept = false;
    await this.#files.remove(day, this.#removable(left), ({ paths }) => {
      isSwept = true;
      const message = `Removed what another command left unfinished: ${paths.join(", ")}.`;
      this.#onNote?.({ code: "leftover", message });
    });
    return isSwept;
  }

  #removable(segments: readonly Found[]): Found[] {
    return segments.filter((segment) => {
      const link = this.#files.linkIn(segment);
      if (!link && this.#files.isOurs(segment)) return true;
      const why = link ? `${link} is a link or no plain file` : "nothing shows that they are ours";
      const message = `Kept the files named ${segment.file} of ${segment.day}, since ${why}.`;
      // Another process may have removed them since they were listed.
      if (segment.paths.some(statsOf)) this.#onNote?.({ code: "kept", message });
      return false;
    });
  }
}

function isUnfinished({ state }: Found): boolean {
  return state === "adding" || state === "removing";
}

function mendedNote({ segment }: Damage): { code: string; message: string } {
  const message = `Removed damaged files whose captures are whole in others: ${segment.paths.join(", ")}.`;
  return { code: "mended", message };
}

function droppedNote(
  { segment, captures }: Damage,
  whole: readonly CaptureRow[],
): { code: string; message: string } {
  const mended = new Set(whole.map(({ capture }) => capture));
  const names = captures
    ?.filter(({ capture }) => !mended.has(capture))
    .map(({ capture, name }) => (name ? `${capture} (${name})` : capture));
  const which = names ? `the damaged captures ${names.join(", ")}` : "damaged captures";
  return { code: "dropped", message: `Dropped ${which}, and removed ${segment.paths.join(", ")}.` };
}

/** Puts together what a query is likely to select: by the label with the fewest values first. */
function byLabels(captures: readonly CaptureRow[]): CaptureRow[] {
  const names = [...valuesByLabel(captures)].sort(([, a], [, b]) => a.size - b.size);
  const keyOf = (capture: CaptureRow): string => {
    const labels = labelsOf(capture);
    return JSON.stringify(names.map(([name]) => labels[name]));
  };
  const sorted = [...groupBy(captures, keyOf)].sort(([a], [b]) => compare(a, b));
  return sorted.flatMap(([, alike]) => alike);
}
