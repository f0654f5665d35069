// Sums the samples of segments by stack, and looks those stacks up.
import { Column, PairIndex } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import { halvesOf } from "../ids.js";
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
  /** True if the group has no other. */
  readonly isAlone?: boolean;
}

type Key = Pick<Series, "section" | "kind" | "labels" | "metric">;
type Figures = Pick<Series, "ordinals" | "values">;
type OpenSeries = Key & { stacks: bigint[]; ordinals: number[]; values: number[] };

const COLUMNS = ["section", "kind", "labels", "metric", "stack", "ordinal", "value"];
type Decoded = [number[], Series["kind"][], string[], string[], bigint[], number[], number[]];

export class Sums implements Contents {
  readonly samples: Series[][];
  readonly stacks: Map<bigint, readonly bigint[]> = new Map();
  readonly frames: Map<bigint, FrameRow> = new Map();
  readonly #series = new Map<string, [id: number, series: OpenSeries]>();
  readonly #stackNumbers = new PairIndex();
  readonly #stackIds: bigint[] = [];
  /** Numbers the pairs of series and stack, and gives each its index in the series. */
  readonly #sums = new PairIndex();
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
    const [sections, kinds, labelSets, metrics, ids, ordinals, values] = columns as Decoded;
    const halves = halvesOf(ids);
    const isAlike = (a: number, b: number): boolean =>
      metrics[a] === metrics[b] &&
      labelSets[a] === labelSets[b] &&
      kinds[a] === kinds[b] &&
      sections[a] === sections[b];
    const numbers = new Int32Array(ids.length);
    for (const { start, row_count, group, rank, isAlone } of ranges) {
      const stop = Math.min(start + row_count, rows.end) - rows.start;
      for (let first = Math.max(0, start - rows.start), end = first; first < stop; first = end) {
        for (; end < stop && isAlike(first, end); end++) {
          numbers[end] = this.#stackNumbers.intern(halves[2 * end], halves[2 * end + 1]);
          if (numbers[end] === this.#stackIds.length) this.#stackIds.push(ids[end]);
        }
        const key = {
          section: sections[first],
          kind: kinds[first],
          labels: labelSets[first],
          metric: metrics[first],
        };
        const part = {
          stacks: ids.slice(first, end),
          ordinals: ordinals.slice(first, end),
          values: values.slice(first, end),
        };
        // The rows of one capture are sums already.
        if (isAlone) this.samples[group].push({ ...key, ...part });
        else this.#sum(group, key, numbers.subarray(first, end), part, rank * 2 ** 32);
      }
    }
  }

  #sum(
    group: number,
    key: Key,
    stacks: Int32Array,
    { ordinals, values }: Figures,
    raise: number,
  ): void {
    const [id, series] = cached(this.#series, JSON.stringify([group, key]), () => {
      const series = { ...key, stacks: [], ordinals: [], values: [] };
      this.samples[group].push(series);
      return [this.#series.size, series];
    });
    for (let row = 0; row < stacks.length; row++) {
      const sum = this.#sums.intern(id, stacks[row]);
      if (sum === this.#places.length) {
        this.#places.push(series.stacks.push(this.#stackIds[stacks[row]]) - 1);
        series.ordinals.push(Infinity);
        series.values.push(0);
      }
      const at = this.#places.data[sum];
      series.ordinals[at] = Math.min(series.ordinals[at], raise + ordinals[row]);
      series.values[at] += values[row];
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
