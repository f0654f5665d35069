import { existsSync } from "node:fs";
import { basename } from "node:path";
import { describe, expect, it } from "vitest";
import { profpipe } from "../support/cli.js";
import { corpusFiles, textOf } from "../support/paths.js";

const FLAG_OF_KEYWORD = {
  sortedby: "--sort",
  recur: "--recursion",
  groupby: "--by",
  mincount: "--min",
  maxdepth: "--max-depth",
  noisefloor: "--noise-floor",
};

/** `tree_C-false_recur-flat_sortedby-flat_count.txt` gives the shape and Julia's keywords. */
function optionsOf(path) {
  const name = basename(path).replace(/\.txt(\.gz)?$/, "");
  const pairs = name.matchAll(/_([a-zC]+)-(flat_count|[^_]+)/g);
  const keywords = Object.fromEntries(Array.from(pairs, ([, key, value]) => [key, value]));
  return {
    shape: name.startsWith("tree") ? "tree" : "top",
    sortedby: "filefuncline",
    ...keywords,
  };
}

function print(input, { shape, C, ...keywords }) {
  const flags = Object.entries(keywords).flatMap(([keyword, value]) => [
    FLAG_OF_KEYWORD[keyword],
    String(value).replace("+", ","),
  ]);
  if (C === "true") flags.push("--internal");
  const { status, stdout, stderr } = profpipe([shape, input, "--style", "julia", ...flags]);
  expect(status, stderr).toBe(0);
  return stdout;
}

const TREE_LINE = /^ *(?<overhead>\d*)╎(?<margin>[ ╎]*)(?<count>\d+) +(?<place>.*?)(?: {2}.*)?$/;
const FLAT_LINE = /^ *(?<count>\d+) +(?<overhead>\d+) (?<margin>)(?<place>.*?[\d?](?= )|.*)/;

/** The lines as a forest. A heading has a key of its own, so that nothing moves past it. */
function parse(text, { sortedby }) {
  const top = [];
  const open = [top];
  text.split("\n").forEach((line, number) => {
    const fields = (TREE_LINE.exec(line) ?? FLAT_LINE.exec(line))?.groups;
    // The flat count is not printed, so any order passes here; a unit test covers it.
    const keys = { ...fields, filefuncline: fields?.place, flat_count: "" };
    const node = { line, key: fields ? keys[sortedby] : number, children: [] };
    const level = fields?.margin.length ?? 0;
    open[level].push(node);
    open[level + 1] = node.children;
  });
  return top;
}

/** The lines again, with each run of tied siblings in alphabetical order. */
function untie(siblings) {
  const runs = [];
  for (const { key, line, children } of siblings) {
    if (runs.at(-1)?.key !== key) runs.push({ key, blocks: [] });
    runs.at(-1).blocks.push([line, ...untie(children)].join("\n"));
  }
  return runs.flatMap(({ blocks }) => blocks.sort());
}

const canonical = (text, options) => untie(parse(text, options)).join("\n");

const cases = corpusFiles("julia", /\.print$/).map((folder) => {
  const stem = folder.replace(/\.print$/, "");
  const endings = [".allocs.json", ".allocs.json.gz", ".cpu.json", ".cpu.json.gz"];
  const input = endings.map((ending) => stem + ending).find(existsSync);
  const texts = corpusFiles(`julia/${basename(folder)}`, /\.txt/).map((path) => [
    basename(path),
    path,
  ]);
  return { name: basename(stem), input, texts };
});

/**
 * Julia loses the Overhead of the first CPU sample of each group, and knows thread pools, which are
 * not in the file. This gives the lines without either, and the Overheads apart.
 */
function withoutOverheads(text, options) {
  const marked = text
    .replace(/(?<=Thread \d+) \(.*?\)/g, "")
    .replace(/^( *\d*)(╎.*)/gm, (_, overhead, rest) => `${rest}\t${Number(overhead)}`)
    .replace(/^( *\d+) +(\d+)( .*)/gm, "$1 0$3\t$2");
  const lines = canonical(marked, options)
    .split("\n")
    .map((line) => line.split("\t"));
  return {
    lines: lines.map(([line]) => line),
    overheads: lines.map((line) => Number(line[1] ?? 0)),
  };
}

describe.each(cases)("$name", ({ input, texts }) => {
  it.each(texts)("%s", (_, path) => {
    const options = optionsOf(path);
    const [printed, reference] = [print(input, options), textOf(path)];
    if (input.includes(".allocs.")) {
      expect(canonical(printed, options)).toBe(canonical(reference, options));
      return;
    }
    const [ours, theirs] = [printed, reference].map((text) => withoutOverheads(text, options));
    expect(ours.lines).toEqual(theirs.lines);
    const regained = ours.overheads.map((n, i) => n - theirs.overheads[i]).filter((n) => n !== 0);
    expect(regained).toEqual(regained.map(() => 1));
    expect(regained.length).toBeLessThanOrEqual(reference.match(/Total snapshots/g).length);
  });
});
