// Sums the samples of segments by stack, and looks those stacks up.
import { Column, PairIndex } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import type { Contents, FrameRow, Series } from "../schema.js";
import type { Files } from "./files.js";
import { checkFrame, checkStack, disagreement } from "./layout1.js";
import { decodeRows, type RowGroup, rowGroupsOf } from "./parquet.js";
import type { Segment } from "./segment.js";

/** The rows of one capture in a segment's samples. */
export interface Range {
  readonly start: number;
  readonly row_count: number;
  readonly group: number;
  /** The capture's index in its group. */
  readonly rank: number;
}

const COLUMNS = ["section", "kind", "labels", "metric", "stack", "ordinal", "value"];

export class Sums implements Contents {
  readonly samples: Series[][];
  readonly stacks: Map<bigint, readonly bigint[]> = new Map();
  readonly frames: Map<bigint, FrameRow> = new Map();
  readonly #series = new Map<string, { id: number; series: Series }>();
  /** Numbers the stacks by the halves of their ids, which spares a `bigint` for each row. */
  readonly #stackNumbers = new PairIndex();
  readonly #stackIds: bigint[] = [];
  /** Numbers the pairs of series and stack. */
  readonly #sums = new PairIndex();
  /** By that number: the sum's index in its series. */
  readonly #places = new Column(Int32Array);
  readonly #known: ReadonlyMap<bigint, unknown>;

  constructor(groups: number, known: ReadonlyMap<bigint, unknown>) {
    this.samples = Array.from({ length: groups }, () => []);
    this.#known = known;
  }

  async add(files: Files, segment: Segment, ranges: readonly Range[]): Promise<void> {
    const firstNew = this.#stackIds.length;
    await files.read("samples", segment, async (file) => {
      for (const group of await rowGroupsOf(file)) {
        const inside = ranges.filter(
          ({ start, row_count }) => start < group.end && start + row_count > group.start,
        );
        if (inside.length > 0) await this.#addRows(group, inside);
      }
    });
    const wanted = this.#stackIds.slice(firstNew).filter((id) => !this.#known.has(id));
    if (wanted.length === 0) return;
    const hasChecksums = segment.layout > 1;
    const framesOf = (id: bigint): readonly bigint[] => this.stacks.get(id) as bigint[];
    await files.read("stacks", segment, async (file) => {
      const missing = new Set(wanted);
      await this.#addStacks(file, missing);
      if (missing.size > 0) throw disagreement(files, segment, "stacks");
      if (!hasChecksums) for (const id of wanted) checkStack(id, framesOf(id));
    });
    await files.read("frames", segment, async (file) => {
      const rows = await decodeRows<FrameRow>(file);
      for (const row of rows) this.frames.set(row.frame, row);
      if (hasChecksums) return;
      rows.forEach(checkFrame);
      if (!wanted.every((id) => framesOf(id).every((frame) => this.frames.has(frame)))) {
        throw new Error("frames are missing");
      }
    });
  }

  async #addRows(rows: RowGroup, ranges: readonly Range[]): Promise<void> {
    const columns = await Promise.all(COLUMNS.map((name) => rows.column(name)));
    const [sections, kinds, labelSets, metrics, stacks, ordinals, values] = columns as [
      number[],
      Series["kind"][],
      string[],
      string[],
      bigint[],
      number[],
      number[],
    ];
    const ids = new BigInt64Array(stacks);
    const halves = new Int32Array(ids.buffer);
    for (const { start, row_count, group, rank } of ranges) {
      const stop = Math.min(start + row_count, rows.end) - rows.start;
      for (let row = Math.max(0, start - rows.start); row < stop;) {
        const [section, kind, labels, metric] = [
          sections[row],
          kinds[row],
          labelSets[row],
          metrics[row],
        ];
        const { id, series } = this.#seriesOf(group, { section, kind, labels, metric });
        do {
          const stack = this.#stackNumbers.intern(halves[2 * row], halves[2 * row + 1]);
          if (stack === this.#stackIds.length) this.#stackIds.push(ids[row]);
          this.#addTo(
            series,
            this.#sums.intern(id, stack),
            stack,
            rank * 2 ** 32 + ordinals[row],
            values[row],
          );
        } while (
          ++row < stop &&
          metrics[row] === metric &&
          labelSets[row] === labels &&
          kinds[row] === kind &&
          sections[row] === section
        );
      }
    }
  }

  #seriesOf(
    group: number,
    key: Omit<Series, "stacks" | "ordinals" | "values">,
  ): { id: number; series: Series } {
    return cached(this.#series, JSON.stringify([group, key]), () => {
      const series = { ...key, stacks: [], ordinals: [], values: [] };
      this.samples[group].push(series);
      return { id: this.#series.size, series };
    });
  }

  #addTo(series: Series, sum: number, stack: number, ordinal: number, value: number): void {
    if (sum === this.#places.length) {
      this.#places.push(series.stacks.push(this.#stackIds[stack]) - 1);
      series.ordinals.push(ordinal);
      series.values.push(value);
    } else {
      const at = this.#places.data[sum];
      if (ordinal < series.ordinals[at]) series.ordinals[at] = ordinal;
      series.values[at] += value;
    }
  }

  /** Takes each stack that it finds out of `wanted`. */
  async #addStacks(file: ArrayBuffer, wanted: Set<bigint>): Promise<void> {
    for (const group of await rowGroupsOf(file)) {
      let frames: bigint[][] | undefined;
      for (const [row, id] of ((await group.column("stack")) as bigint[]).entries()) {
        if (!wanted.delete(id)) continue;
        frames ??= (await group.column("frames")) as bigint[][];
        this.stacks.set(id, frames[row]);
      }
      if (wanted.size === 0) return;
    }
  }
}
