import type { Labels, Output } from "@profpipe/core";
import type { Dialect } from "./dialect.js";
import type { Profile } from "./profile.js";
import type { LabelRecord } from "./records.js";
import { conversionOf } from "./units.js";

/** Turns the labels of a sample into interned ones. Several values of a key are joined by commas. */
export function createLabelResolver(
  profile: Profile,
  out: Output,
  dialect: Dialect,
): (records: readonly LabelRecord[]) => Labels {
  const known = new Map<string, Labels>();
  const isClock = ({ key }: LabelRecord): boolean => profile.text(key) === dialect.clockLabel;

  function valueOf({ text, number, unit }: LabelRecord): string | number | undefined {
    if (text !== 0) return profile.text(text) || undefined;
    if (typeof number === "bigint") return String(number);
    // Neither text nor number: an empty string, or a zero that pprof does not show either.
    if (number === 0 && unit === 0) return undefined;
    return number * conversionOf(profile.text(unit)).factor;
  }

  function resolve(records: readonly LabelRecord[]): Labels {
    const values = new Map<string, string | number>();
    for (const record of records) {
      const [key, value] = [profile.text(record.key), valueOf(record)];
      if (key === "" || value === undefined || isClock(record)) continue;
      values.set(key, values.has(key) ? `${values.get(key)},${value}` : value);
    }
    return out.labels(dialect.labels(Object.fromEntries(values)));
  }

  return (records) => {
    let identity = "";
    for (const record of records) {
      const { key, text, number, unit } = record;
      if (!isClock(record)) identity += `${key} ${text} ${number} ${unit};`;
    }
    let labels = known.get(identity);
    if (labels === undefined) known.set(identity, (labels = resolve(records)));
    return labels;
  };
}
