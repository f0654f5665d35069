import {
  type CaptureWriter,
  type Input,
  type Labels,
  type Metric,
  type Output,
  restoreMarks,
  type Stack,
} from "@profpipe/core";
import { type Dialect, plain } from "./dialect.js";
import { createLabelResolver } from "./labels.js";
import type { Names } from "./names.js";
import { ownDialect } from "./own-files.js";
import { pprofJlDialect } from "./pprof-jl.js";
import type { Profile } from "./profile.js";
import { Field } from "./records.js";
import { StackResolver } from "./stacks.js";
import { conversionOf } from "./units.js";

type Emit = (stack: Stack, labels: Labels, values: readonly number[]) => void;

export async function emitProfile(
  profile: Profile,
  names: Names,
  input: Input,
  out: Output,
): Promise<void> {
  const { sampleTypes } = profile;
  const dialect = ownDialect(profile, input) ?? pprofJlDialect(profile) ?? plain;
  if (sampleTypes.length === 0) return profile.lacks(Field.sampleType, "a sample type");

  const capture = begin(profile, out, dialect);
  const factors = sampleTypes.map(({ unit }) => conversionOf(profile.text(unit)).factor);
  const stacks = new StackResolver(profile, input, out, dialect, names);
  const labelsOf = createLabelResolver(profile, out, dialect);
  const emit: Emit = dialect.typeOf
    ? allocationEmitter(capture, out, dialect.typeOf)
    : (stack, labels, values) => capture.sample({ stack, labels, values });

  await profile.samples.drain(input, ({ locationIds, values, labels }, offset) => {
    if (values.length !== factors.length) {
      const reason = `a sample has ${values.length} value(s) for ${factors.length} sample type(s)`;
      input.fail(reason, { position: { offset } });
    }
    if (values.every((value) => value === 0)) return;
    for (let i = 0; i < values.length; i++) values[i] *= factors[i];
    emit(stacks.stackOf(locationIds, offset), labelsOf(labels), values);
  });

  if (stacks.unnamed > 0 && !profile.isPartial) {
    const message =
      `${stacks.unnamed} location(s) have no symbols and are shown by address. ` +
      "To name them, run: pprof -proto BINARY PROFILE > named.pb.gz";
    out.warn("no-symbols", message);
  }
}

function begin(profile: Profile, out: Output, dialect: Dialect): CaptureWriter {
  const names = profile.sampleTypes.map(({ type }) => profile.text(type));
  const uses = new Map<string, number>();
  const metrics = profile.sampleTypes.map((record, i): Metric => {
    const name = dialect.metricName(names[i]) || "value";
    const use = (uses.get(name) ?? 0) + 1;
    uses.set(name, use);
    const { unit } = conversionOf(profile.text(record.unit));
    return { name: use === 1 ? name : `${name}#${use}`, unit };
  });

  // A default that is unset or names nothing means the last type, which is where -1 leads.
  const asked = profile.textOfField(Field.defaultSampleType);
  const defaultMetric = metrics.at(asked === "" ? -1 : names.indexOf(asked))?.name;
  const { unit, factor } = conversionOf(profile.text(profile.periodType.unit));
  const period = profile.integers.get(Field.period) ?? 0;
  // PProf.jl gives allocations a period of one byte, whatever their sample rate was.
  const hasPeriod = period > 0 && Number.isSafeInteger(period) && !dialect.typeOf;
  return out.begin({
    metrics,
    defaultMetric,
    period: hasPeriod ? { value: period * factor, unit } : undefined,
    breakdowns: dialect.typeOf ? ["type"] : [],
    ...restoreMarks(dialect.marks, out),
  });
}

/** The type is in a label, in an innermost frame that stands for it, or in both. */
function allocationEmitter(
  capture: CaptureWriter,
  out: Output,
  typeOf: NonNullable<Dialect["typeOf"]>,
): Emit {
  const withoutType = new Map<Labels, Labels>();
  return (stack, labels, [count, bytes]) => {
    const framed = stack === null ? undefined : typeOf(stack.frame.func);
    let others = withoutType.get(labels);
    if (!others) withoutType.set(labels, (others = out.labels({ ...labels, type: undefined })));
    capture.allocation({
      stack: framed === undefined ? stack : stack?.parent,
      labels: others,
      type: labels.type?.toString() ?? framed,
      count,
      bytes,
    });
  };
}
