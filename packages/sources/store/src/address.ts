// The text after `?` in a store's address, and the times in it.
import { ProfpipeError } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import ms, { type StringValue } from "ms";
import type { Selection } from "./selection.js";

/** No label can have one of these names, since a query gives them another meaning. */
export const RESERVED: readonly string[] = ["since", "until", "last", "capture"];

/** Splits `builds?service=api&since=7d` into the place and the selection. */
export function parseAddress(address: string): { place: string; selection: Selection } {
  const [place, ...rest] = address.split("?");
  const query = rest.join("?");
  // A URL has + for a space, but people who type a version or a time zone mean a plus.
  const asTyped = [...new URLSearchParams(query.replaceAll("+", "%2B"))];
  const asUrl = [...new URLSearchParams(query)];
  const labels = new Map<string, string[]>();
  asUrl.forEach(([name, value], i) => {
    if (RESERVED.includes(name)) return;
    cached(labels, name, () => []).push(...new Set([asTyped[i][1], value]));
  });
  const all = (wanted: string): string[] =>
    asTyped.filter(([name]) => name === wanted).map(([, value]) => value);
  function one<T>(name: string, parse: (text: string, name: string) => T): T | undefined {
    const values = all(name);
    if (values.length > 1) throw new ProfpipeError("usage", `${name}= is given twice`);
    return values.length === 0 ? undefined : parse(values[0], `${name}=`);
  }
  const ids = all("capture").map((id) => String(parseCount(id, "capture=")));
  const selection = {
    labels: Object.fromEntries(labels),
    since: one("since", parseTime),
    until: one("until", parseTime),
    last: one("last", (text, name) => Number(parseCount(text, name))),
    ids: ids.length > 0 ? ids : undefined,
  };
  return { place, selection };
}

function parseCount(text: string, name: string): bigint {
  if (/^[1-9]\d{0,18}$/.test(text)) return BigInt(text);
  throw new ProfpipeError("usage", `${name} takes a whole number above 0, not "${text}"`);
}

const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/;

/**
 * An ISO 8601 date or time, in UTC unless it says otherwise, or an age such as `7d`.
 *
 * @param name - The option, for the error.
 */
export function parseTime(text: string, name: string): Date {
  const [, day, time = "00:00", zone = "Z"] = ISO.exec(text) ?? [];
  // Date reads February 30 as a day in March.
  const isDate = day && new Date(day).getUTCDate() === Number(day.slice(8));
  // `3m` could mean months or minutes.
  const age = /^\d+(\.\d+)? ?(s|min|h|d|w|y)$/.test(text) ? ms(text as StringValue) : NaN;
  const date = new Date(isDate ? `${day}T${time}${zone}` : Date.now() - age);
  if (!Number.isNaN(Number(date))) return date;
  throw new ProfpipeError("usage", `${name} takes a time, not "${text}"`, {
    hint: "Write a date such as 2026-03-01 or 2026-03-01T14:30Z, or an age such as 30min, 12h, 7d or 2w.",
  });
}
