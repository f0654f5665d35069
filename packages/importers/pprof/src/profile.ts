import type { Input, Output } from "@profpipe/core";
import type { Id } from "./fields.js";
import { PackedSamples } from "./packed-samples.js";
import {
  Field,
  type FunctionRecord,
  type LocationRecord,
  type MappingRecord,
  type ValueTypeRecord,
} from "./records.js";

/** A profile as the file has it. */
export class Profile {
  readonly sampleTypes: ValueTypeRecord[] = [];
  readonly samples: PackedSamples = new PackedSamples();
  readonly mappings: Map<Id, MappingRecord> = new Map();
  readonly locations: Map<Id, LocationRecord> = new Map();
  readonly functions: Map<Id, FunctionRecord> = new Map();
  readonly strings: string[] = [];
  readonly comments: number[] = [];
  /** The fields that are one integer, by their number. */
  readonly integers: Map<number, number> = new Map();
  periodType: ValueTypeRecord = { type: 0, unit: 0 };
  /** The number of the file's last field. */
  lastField = 0;
  /** True once the file is known to be cut short and the user wants what there is. */
  isPartial = false;
  readonly #input: Input;
  readonly #out: Output;

  constructor(input: Input, out: Output) {
    this.#input = input;
    this.#out = out;
  }

  /** The string at an index; empty if it was cut off. */
  text(index: number): string {
    if (index >= 0 && index < this.strings.length) return this.strings[index];
    this.lacks(Field.string, `string ${index}`);
    return "";
  }

  /** The text of a field such as `drop_frames`. */
  textOfField(field: number): string {
    return this.text(this.integers.get(field) ?? 0);
  }

  /**
   * Reports a reference to nothing, and returns only for a partial result. A file that is cut
   * between two records is valid protobuf, so this is also how such a cut comes to light.
   */
  lacks(table: number, what: string, offset?: number): void {
    if (this.isPartial) return;
    const reason = `the profile refers to ${what}, which it does not have`;
    if (this.strings.length > 0 && this.lastField !== table) {
      this.#input.fail(reason, offset === undefined ? {} : { position: { offset } });
    }
    try {
      this.#input.truncated(reason);
    } catch (error) {
      this.recover(error);
    }
  }

  recover(error: unknown): void {
    this.#out.recover(error);
    this.isPartial = true;
  }
}
