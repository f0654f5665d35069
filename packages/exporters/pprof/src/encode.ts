import {
  caveatsOf,
  distinctNames,
  marksOf,
  printable,
  type Stacks,
  type WeightedStack,
} from "@profpipe/core";
import { BASE_LABEL, labelListsOf } from "./labels.js";
import { locationsOf } from "./locations.js";
import { ProfileWriter } from "./profile-writer.js";
import { createRounder } from "./rounding.js";
import { periodOf, type SampleType, sampleTypesOf } from "./sample-types.js";

const CHUNK_BYTES = 1 << 18;

/** The profile before it is gzipped. The tables come first, so a file that is cut still has names. */
export function* encodeProfile(report: Stacks, qualifyNames: boolean): Iterable<Uint8Array> {
  const writer = new ProfileWriter();
  const types = sampleTypesOf(report);
  const locations = locationsOf(report.entries);
  const isRounded = report.entries.some(hasFractions);
  writeHeader(writer, report, types, isRounded);

  for (const [index, name] of distinctNames(locations.funcs, qualifyNames).entries()) {
    writer.function(index + 1, name, locations.funcs[index]);
    if (writer.pending >= CHUNK_BYTES) yield writer.take();
  }
  for (const [index, frame] of locations.frames.entries()) {
    writer.location(index + 1, locations.functionId(frame), frame);
    if (writer.pending >= CHUNK_BYTES) yield writer.take();
  }

  // Rounding errors cancel within a run of entries, so each function's entries are made one run.
  const leafId = ({ stack }: WeightedStack): number =>
    locations.functionId(locations.leafOf(stack));
  const entries = isRounded
    ? report.entries.toSorted((a, b) => leafId(a) - leafId(b))
    : report.entries;
  const labelLists = labelListsOf(entries);
  const [round, roundBase] = [createRounder(types), createRounder(types)];
  for (const { stack, labels, values, before } of entries) {
    const ids = locations.idsOf(stack);
    const list = labelLists.get(labels) ?? [];
    const after = round(values);
    if (after.some(isNotZero)) writer.sample(ids, after, list);
    const base = before && roundBase(before).map((value) => -value);
    if (base?.some(isNotZero)) writer.sample(ids, base, [...list, BASE_LABEL]);
    if (writer.pending >= CHUNK_BYTES) yield writer.take();
  }
  yield writer.take();
}

function writeHeader(
  writer: ProfileWriter,
  report: Stacks,
  types: readonly SampleType[],
  isRounded: boolean,
): void {
  for (const type of types) writer.sampleType(type);
  writer.defaultSampleType(types[types.length - 1].name);
  const period = periodOf(report);
  writer.period(period, period.value);
  writer.mapping();

  // pprof hides a comment that begins with "#". This one lets the importer undo the renaming.
  const metrics = types.map(({ name, index }) => [name, report.metrics[index].name]);
  writer.comment(`#profpipe ${JSON.stringify({ version: 1, metrics, ...marksOf(report) })}`);
  for (const caveat of caveatsOf(report)) writer.comment(printable(caveat));
  if (isRounded) writer.comment("Rounded to whole numbers.");
  if (!report.diff && report.entries.some(({ values }) => values.some((value) => value < 0))) {
    writer.comment("Some values are negative; pprof's total adds them without their sign.");
  }
}

function hasFractions({ values, before = [] }: WeightedStack): boolean {
  return !values.every(Number.isInteger) || !before.every(Number.isInteger);
}

function isNotZero(value: number): boolean {
  return value !== 0;
}
