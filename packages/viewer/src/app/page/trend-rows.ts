// The captures behind a row of a trend, so that two rows can be compared.
import type { Content } from "../../content.js";

const DAY_MS = 86_400_000;

interface RowItem {
  readonly label: string;
  readonly paths: readonly string[];
  readonly files: readonly string[];
}

/** @param by - A label, or empty for a day. */
export function rowItem({ groups }: Content, by: string, row: string): RowItem | undefined {
  const [store, ...others] = groups.flatMap(({ files }) => files);
  const files = (others.length === 0 ? (store.trend?.captures ?? []) : [])
    .filter(({ labels, time }) => (by === "" ? time.slice(0, 10) : labels[by]) === row)
    .map(({ name }) => name);
  if (files.length === 0) return undefined;
  return {
    label: by === "" ? row : `${by}=${row}`,
    paths: [addressOf(store.name, by, row, files)],
    files,
  };
}

/** The store's own address with one more condition or, where that would select others, with their ids. */
function addressOf(address: string, by: string, row: string, files: readonly string[]): string {
  const [place, ...rest] = address.split("?");
  const given = new URLSearchParams(rest.join("?"));
  const own =
    by === ""
      ? { since: row, until: new Date(Date.parse(row) + DAY_MS).toISOString().slice(0, 10) }
      : { [by]: row };
  // A plus may also be read as a space.
  if (["last", ...Object.keys(own)].some((key) => given.has(key)) || /[+ ]/.test(row))
    return `${place}?${files.map((name) => name.split("?")[1]).join("&")}`;
  return `${address}${rest.length > 0 ? "&" : "?"}${new URLSearchParams(own).toString()}`;
}
