// Which of the inputs a view is about.
import type { Content } from "../../content.js";
import type { View } from "./address.js";
import { rowItem } from "./trend-rows.js";

/** What can be shown or compared: a file, a folder, or everything added up. */
export interface Item {
  readonly label: string;
  /** As a command line has it, if one can name it. */
  readonly paths: readonly string[] | undefined;
  readonly files: readonly string[];
}

export interface Subject {
  readonly items: readonly Item[];
  /** The first of them: the inputs as they were named. */
  readonly named: readonly Item[];
  /** Places in `items`. `base` is set in a diff, and is the run before. */
  readonly input: number;
  readonly base: number | undefined;
  /** Every file, oldest first, if there are several heaps. */
  readonly series: Item | undefined;
}

/** The folders that all paths share would push their names out of sight. A source's address stays whole. */
function shortener(paths: readonly string[]): (path: string) => string {
  const folders = /^\w{2,}:/.test(paths[0]) ? [] : [...paths[0].matchAll(/[/\\](?=.)/g)];
  const starts = folders.map(({ index }) => paths[0].slice(0, index + 1));
  const shared = starts.findLast((start) =>
    paths.every((path) => path.startsWith(start) && path !== start),
  );
  return (path) => (path === "-" ? "standard input" : path.slice(shared?.length));
}

export function subjectOf(content: Content, view: View, areHeaps: boolean): Subject {
  const { groups, pack } = content;
  const short = shortener(groups.flatMap(({ paths }) => paths));
  const named = groups.map(({ paths, files, isUnnamed }): Item => ({
    label: paths.map(short).join(", "),
    paths: isUnnamed ? undefined : paths,
    files: files.map(({ name }) => name),
  }));
  const files = named.flatMap((item) => item.files);
  const all: Item = {
    label: `all ${files.length} added up`,
    paths: pathsOf(named),
    files,
  };
  const inFolders = named.flatMap((item) => (item.files.length > 1 && !pack ? item.files : []));
  const singles = inFolders.map((name): Item => ({
    label: short(name),
    paths: [name],
    files: [name],
  }));
  const series = areHeaps && files.length > 1 && !pack ? all : undefined;
  const rows = view.rows?.flatMap((name) => rowItem(content, view.trend ?? "", name) ?? []) ?? [];
  const items = [
    ...named,
    ...singles,
    ...(named.length > 1 && !areHeaps && !pack ? [all] : []),
    ...rows,
  ];
  if (rows.length === 2 && view.input === undefined)
    return { items, input: items.length - 1, base: items.length - 2, series, named };

  const isPair = named.length === 2 && (!series || view.runs === true || content.isPair === true);
  const lastFile = items.findLastIndex(
    (item) => item.files.length === 1 && item.files[0] === files.at(-1),
  );
  const usual = isPair ? 1 : series ? lastFile : named.length > 1 ? items.length - 1 : 0;
  const placeOf = (text: string | undefined): number | undefined =>
    text && items[Number(text)] ? Number(text) : undefined;
  const input = placeOf(view.input) ?? usual;
  const base = view.input === undefined && isPair ? 0 : placeOf(view.base);
  return { items, input, base: base === input ? undefined : base, series, named };
}

export function pathsOf(items: readonly Item[]): string[] | undefined {
  return items.every(({ paths }) => paths) ? items.flatMap(({ paths = [] }) => paths) : undefined;
}

/** The run before, if there is one, and the one that is shown. */
export function sidesOf({ items, input, base }: Subject): Item[] {
  return [...(base === undefined ? [] : [items[base]]), items[input]];
}
