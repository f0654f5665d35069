import type { Stacks } from "@profpipe/core";
import type { Group } from "./content.js";
import { documentOf } from "./document.js";
import { fileName } from "./folders.js";
import { packStacks } from "./pack/pack.js";
import { shareable } from "./shareable.js";

export interface PageOptions {
  /** The page's heading. By default, the names of the inputs. */
  readonly title?: string;
}

/** What is left of 5 MB is for the names of the inputs. */
const PAGE_BYTES = 4_900_000;
/** A thousand names would fill the heading and the command line. */
const MOST_NAMES = 8;

/**
 * The viewer with these stacks in it, as the pieces of one HTML file that makes no request. Where they
 * do not fit into 5 MB, the smallest calls are merged, and the page says so.
 */
export async function offlinePage(stacks: Stacks, { title }: PageOptions = {}): Promise<string[]> {
  const empty = new Blob(documentOf({ title, groups: [], query: {} }));
  const pack = await packStacks(stacks, PAGE_BYTES - empty.size);
  const sides = stacks.diff ? ["before", "after"] : [stacks.name ?? "profile"];
  const inputs = stacks.madeWith?.inputs ?? inputsOf(stacks, sides.length);
  const groups = (stacks.diff ? inputs : [inputs.flat()]).map((paths, side): Group => {
    const parts = pack.sideOfPart.flatMap((each, part) => (each === side ? part : []));
    const files = parts.map((part) => ({ name: `page:${part}`, part }));
    const shown = shortened(paths, inputs.length === sides.length && Boolean(stacks.madeWith));
    // Without the flags, nothing says what a program has done to the stacks.
    const isUnnamed = !stacks.madeWith || paths.length === 0 || shown.length > MOST_NAMES;
    return { paths: paths.length > 0 ? shown : [sides[side]], files, isUnnamed };
  });
  const { runs, normalize, ...applied } = stacks.madeWith?.flags ?? {};
  const by = (stacks as { by?: readonly string[] }).by?.slice(0, 1);
  const hasRuns = pack.sideOfPart.length > sides.length || runs === true;
  const content = { groups, query: { by, runs: hasRuns, normalize }, applied, pack };
  if (applied.showStrings) return documentOf({ ...content, title });
  const files = [...inputsOf(stacks, 1)[0], ...(stacks.madeWith?.files ?? [])];
  return documentOf({ ...shareable(content, stacks, files), title });
}

/** The sources on each side, as far as the origins tell. */
function inputsOf({ origins, captures = [] }: Stacks, sides: number): string[][] {
  const all = [...origins, ...captures.map(({ origin }) => origin)];
  const sources = [...new Set(all.map(({ source }) => source))];
  if (sides === 1) return [sources];
  return sources.length === 2 ? sources.map((source) => [source]) : [[], []];
}

function shortened(paths: readonly string[], isFolder: boolean): string[] {
  const names = isFolder && paths.length > 1 ? [paths[0].replace(/[^/\\]*$/, "") || "."] : paths;
  const shown = names.map(fileName);
  return [...shown.slice(0, MOST_NAMES), ...(shown.length > MOST_NAMES ? ["…"] : [])];
}
