import type { Head } from "@profpipe/core";
import { Fields } from "./fields.js";
import {
  Field,
  isRecord,
  readFunction,
  readLocation,
  readMapping,
  readSample,
  readValueType,
} from "./records.js";

/** For each kind of record, whether it holds what only that record of a profile would. */
const CHECKS = new Map<number, (fields: Fields) => boolean>([
  [Field.sampleType, (fields) => readValueType(fields).type > 0],
  [Field.periodType, (fields) => readValueType(fields).type > 0],
  [Field.sample, (fields) => readSample(fields).values.length > 0],
  [Field.mapping, (fields) => readMapping(fields).id > 0],
  [Field.location, (fields) => readLocation(fields).id > 0],
  [Field.function, (fields) => readFunction(fields).id > 0],
]);

const RECORDS_TO_BE_SURE = 3;

/** The format has no magic number, so this reads the first records and sees whether they fit. */
export function detectPprof({ bytes }: Head): boolean | "maybe" {
  const fields = new Fields(bytes, (reason) => {
    throw new RangeError(reason);
  });
  let records = 0;
  try {
    for (let field; (field = fields.next()) > 0 && field <= Field.docUrl;) {
      const check = CHECKS.get(field);
      if (check) records += Number(fields.message(check));
      else if (isRecord(field) || field === Field.comment) fields.skip();
      else fields.int();
      if (records === RECORDS_TO_BE_SURE) return true;
    }
  } catch {
    // Another format, damage or the end of the head: what came before it decides.
  }
  // Text can pass for a record by chance, but it lacks the small bytes that lengths and ids are.
  return records > 0 && bytes.subarray(0, 64).some((byte) => byte < 9) ? "maybe" : false;
}
