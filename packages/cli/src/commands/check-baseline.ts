import { open as openFile, stat } from "node:fs/promises";
import { type Baseline, parseBaseline } from "@profpipe/reducer-budget";
import { dashed, type FilterFlags } from "../flags/flags.js";
import { filterFlagsOf } from "../pipeline/filters.js";

const HEAD_BYTES = 1024;

/** The baseline that `--save-baseline` wrote to `path`, or `undefined` for anything else. */
export async function readBaselineFile(path: string): Promise<Baseline | undefined> {
  // Whatever cannot be opened is left to `read`, which says why. A pipe can be read only once.
  const isFile = path !== "-" && (await stat(path).catch(() => undefined))?.isFile();
  const file = isFile ? await openFile(path).catch(() => undefined) : undefined;
  if (!file) return undefined;
  try {
    const { buffer: head } = await file.read(Buffer.alloc(HEAD_BYTES), 0, HEAD_BYTES, 0);
    const decoder = new TextDecoder(head[0] === 0xff && head[1] === 0xfe ? "utf-16le" : "utf-8");
    if (!decoder.decode(head).includes('"baselineVersion"')) return undefined;
    return parseBaseline(decoder.decode(await file.readFile()), path);
  } finally {
    await file.close();
  }
}

/** The filter flags as a baseline records them. The values' own scaling speaks for itself. */
export function describeFilters(flags: FilterFlags): string[] {
  return Object.entries(filterFlagsOf(flags)).flatMap(([name, value]: [string, unknown]) => {
    if (name === "per" || name === "estimate" || (name === "recursion" && value === "off"))
      return [];
    const flag = dashed(name);
    if (value === false) return `--no-${flag}`;
    // The prefix to strip differs from one checkout to the next.
    if (value === true || name === "stripPath") return `--${flag}`;
    return [value].flat().map((each) => `--${flag} ${String(each)}`);
  });
}
