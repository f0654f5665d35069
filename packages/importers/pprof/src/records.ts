// The messages of pprof's profile.proto. Text is an index into the profile's strings.
import type { Fields, Id } from "./fields.js";

/** The fields of `Profile`. */
export const Field = {
  sampleType: 1,
  sample: 2,
  mapping: 3,
  location: 4,
  function: 5,
  string: 6,
  dropFrames: 7,
  keepFrames: 8,
  periodType: 11,
  period: 12,
  comment: 13,
  defaultSampleType: 14,
  /** The highest that is defined. */
  docUrl: 15,
} as const;

/** Whether a field of `Profile` is a message or a string. Comments may be packed or not. */
export function isRecord(field: number): boolean {
  return (field >= Field.sampleType && field <= Field.string) || field === Field.periodType;
}

export interface ValueTypeRecord {
  type: number;
  unit: number;
}

export interface MappingRecord {
  id: Id;
  file: number;
}

export interface FunctionRecord {
  id: Id;
  name: number;
  systemName: number;
  file: number;
  startLine: number;
}

export interface LineRecord {
  functionId: Id;
  line: number;
  column: number;
}

export interface LocationRecord {
  id: Id;
  mappingId: Id;
  address: Id;
  /** Inlined callees first, and last the function that they are in. */
  lines: LineRecord[];
}

export interface LabelRecord {
  key: number;
  text: number;
  number: Id;
  unit: number;
}

export interface SampleRecord {
  /** Innermost first. */
  locationIds: Id[];
  values: number[];
  labels: LabelRecord[];
}

export function readValueType(fields: Fields): ValueTypeRecord {
  const record = { type: 0, unit: 0 };
  for (let field; (field = fields.next());) {
    if (field === 1) record.type = fields.int();
    else if (field === 2) record.unit = fields.int();
    else fields.skip();
  }
  return record;
}

export function readMapping(fields: Fields): MappingRecord {
  const record: MappingRecord = { id: 0, file: 0 };
  for (let field; (field = fields.next());) {
    if (field === 1) record.id = fields.id();
    else if (field === 5) record.file = fields.int();
    else fields.skip();
  }
  return record;
}

export function readFunction(fields: Fields): FunctionRecord {
  const record: FunctionRecord = { id: 0, name: 0, systemName: 0, file: 0, startLine: 0 };
  for (let field; (field = fields.next());) {
    if (field === 1) record.id = fields.id();
    else if (field === 2) record.name = fields.int();
    else if (field === 3) record.systemName = fields.int();
    else if (field === 4) record.file = fields.int();
    else if (field === 5) record.startLine = fields.int();
    else fields.skip();
  }
  return record;
}

export function readLocation(fields: Fields): LocationRecord {
  const record: LocationRecord = { id: 0, mappingId: 0, address: 0, lines: [] };
  for (let field; (field = fields.next());) {
    if (field === 1) record.id = fields.id();
    else if (field === 2) record.mappingId = fields.id();
    else if (field === 3) record.address = fields.id();
    else if (field === 4) record.lines.push(fields.message(readLine));
    else fields.skip();
  }
  return record;
}

function readLine(fields: Fields): LineRecord {
  const record: LineRecord = { functionId: 0, line: 0, column: 0 };
  for (let field; (field = fields.next());) {
    if (field === 1) record.functionId = fields.id();
    else if (field === 2) record.line = fields.int();
    else if (field === 3) record.column = fields.int();
    else fields.skip();
  }
  return record;
}

export function readSample(fields: Fields): SampleRecord {
  const record: SampleRecord = { locationIds: [], values: [], labels: [] };
  for (let field; (field = fields.next());) {
    if (field === 1) fields.ids(record.locationIds);
    else if (field === 2) fields.ints(record.values);
    else if (field === 3) record.labels.push(fields.message(readLabel));
    else fields.skip();
  }
  return record;
}

function readLabel(fields: Fields): LabelRecord {
  const record: LabelRecord = { key: 0, text: 0, number: 0, unit: 0 };
  for (let field; (field = fields.next());) {
    if (field === 1) record.key = fields.int();
    else if (field === 2) record.text = fields.int();
    else if (field === 3) record.number = fields.id(true);
    else if (field === 4) record.unit = fields.int();
    else fields.skip();
  }
  return record;
}
