import type { Frame, Func, Metric } from "@profpipe/core";
import { PbfWriter } from "pbf";
import type { Label } from "./labels.js";

/** The fields of `Profile` in pprof's profile.proto. */
const Field = {
  sampleType: 1,
  sample: 2,
  mapping: 3,
  location: 4,
  function: 5,
  string: 6,
  periodType: 11,
  period: 12,
  comment: 13,
  defaultSampleType: 14,
};

const MAPPING_ID = 1;

/** A message of integers, as pairs of field number and value. */
type Integers = readonly (readonly [field: number, value: number])[];

/**
 * Appends the records of one profile, in any order. A string goes out just before the first record
 * that needs it, so nothing has to wait for the end.
 */
export class ProfileWriter {
  #pbf = new PbfWriter();
  readonly #strings = new Map<string, number>();

  constructor() {
    this.#string("");
  }

  /** The number of bytes that {@link take} would give. */
  get pending(): number {
    return this.#pbf.pos;
  }

  take(): Uint8Array {
    const bytes = this.#pbf.finish();
    this.#pbf = new PbfWriter();
    return bytes;
  }

  sampleType(type: Metric): void {
    this.#valueType(Field.sampleType, type);
  }

  defaultSampleType(name: string): void {
    this.#pbf.writeVarintField(Field.defaultSampleType, this.#string(name));
  }

  period(type: Metric, value: number): void {
    this.#valueType(Field.periodType, type);
    this.#pbf.writeVarintField(Field.period, value);
  }

  comment(text: string): void {
    this.#pbf.writeVarintField(Field.comment, this.#string(text));
  }

  /** Says that functions, files and lines are known, or pprof would look for a binary. */
  mapping(): void {
    this.#pbf.writeMessage(Field.mapping, writeIntegers, [
      [1, MAPPING_ID],
      [7, 1],
      [8, 1],
      [9, 1],
    ]);
  }

  /** There is no `system_name`: with one, pprof strips what is in brackets from the name. */
  function(id: number, name: string, { file, line }: Func): void {
    this.#pbf.writeMessage(Field.function, writeIntegers, [
      [1, id],
      [2, this.#string(name)],
      [4, this.#string(file)],
      [5, position(line)],
    ]);
  }

  location(id: number, functionId: number, { line, column }: Frame): void {
    this.#message(Field.location, (pbf) => {
      pbf.writeVarintField(1, id);
      pbf.writeVarintField(2, MAPPING_ID);
      pbf.writeMessage(4, writeIntegers, [
        [1, functionId],
        [2, position(line)],
        [3, position(column)],
      ]);
    });
  }

  sample(locationIds: number[], values: number[], labels: readonly Label[]): void {
    const encoded = labels.map(([key, value]): Integers => [
      [1, this.#string(key)],
      typeof value === "string" ? [2, this.#string(value)] : [3, value],
    ]);
    this.#message(Field.sample, (pbf) => {
      pbf.writePackedVarint(1, locationIds);
      pbf.writePackedVarint(2, values);
      for (const label of encoded) pbf.writeMessage(3, writeIntegers, label);
    });
  }

  #valueType(field: number, { name, unit }: Metric): void {
    this.#pbf.writeMessage(field, writeIntegers, [
      [1, this.#string(name)],
      [2, this.#string(unit)],
    ]);
  }

  #message(field: number, write: (pbf: PbfWriter) => void): void {
    this.#pbf.writeMessage(field, write, this.#pbf);
  }

  #string(text: string): number {
    let index = this.#strings.get(text);
    if (index === undefined) {
      this.#strings.set(text, (index = this.#strings.size));
      this.#pbf.writeStringField(Field.string, text);
    }
    return index;
  }
}

function writeIntegers(fields: Integers, pbf: PbfWriter): void {
  for (const [field, value] of fields) if (value !== 0) pbf.writeVarintField(field, value);
}

/** pprof's only "unknown" is 0. */
function position(lineOrColumn: number): number {
  return lineOrColumn >= 1 && Number.isSafeInteger(lineOrColumn) ? lineOrColumn : 0;
}
