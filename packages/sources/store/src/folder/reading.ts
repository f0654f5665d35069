// Reads the samples of segments, and looks their stacks up.
import { PairIndex } from "@profpipe/core";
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
}

const COLUMNS = ["section", "kind", "labels", "metric", "stack", "ordinal", "value"];
type Decoded = [number[], Series["kind"][], string[], string[], bigint[], number[], number[]];

export class Reading implements Contents {
  readonly samples: Series[][];
  readonly stacks: Map<bigint, readonly bigint[]> = new Map();
  readonly frames: Map<bigint, FrameRow> = new Map();
  readonly #met = new PairIndex();
  readonly #known: ReadonlyMap<bigint, unknown>;

  constructor(groups: number, known: ReadonlyMap<bigint, unknown>) {
    this.samples = Array.from({ length: groups }, () => []);
    this.#known = known;
  }

  async add(files: Files, segment: Segment, ranges: readonly Range[]): Promise<void> {
    const wanted: bigint[] = [];
    await files.read("samples", segment, async (file) => {
      for (const group of await rowGroupsOf(file)) {
        const inside = ranges.filter(
          ({ start, row_count }) => start < group.end && start + row_count > group.start,
        );
        if (inside.length > 0) await this.#addRows(group, inside, wanted);
      }
    });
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

  /** @param wanted - Gets the stacks that are new. */
  async #addRows(rows: RowGroup, ranges: readonly Range[], wanted: bigint[]): Promise<void> {
    const columns = await Promise.all(COLUMNS.map((name) => rows.column(name)));
    const [sections, kinds, labelSets, metrics, ids, ordinals, values] = columns as Decoded;
    const stacks = new BigInt64Array(ids);
    const halves = halvesOf(stacks);
    const isAlike = (a: number, b: number): boolean =>
      metrics[a] === metrics[b] &&
      labelSets[a] === labelSets[b] &&
      kinds[a] === kinds[b] &&
      sections[a] === sections[b];
    for (const { start, row_count, group, rank } of ranges) {
      const stop = Math.min(start + row_count, rows.end) - rows.start;
      for (let first = Math.max(0, start - rows.start), end = first; first < stop; first = end) {
        for (; end < stop && isAlike(first, end); end++) {
          const { size } = this.#met;
          const isNew = this.#met.intern(halves[2 * end], halves[2 * end + 1]) === size;
          if (isNew && !this.#known.has(stacks[end])) wanted.push(stacks[end]);
        }
        this.samples[group].push({
          ...{ section: sections[first], kind: kinds[first] },
          ...{ labels: labelSets[first], metric: metrics[first] },
          stacks: stacks.slice(first, end),
          ordinals: new Float64Array(ordinals.slice(first, end)).map((at) => rank * 2 ** 32 + at),
          values: new Float64Array(values.slice(first, end)),
        });
      }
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
