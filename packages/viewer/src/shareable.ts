import { prefixesOf, type Stacks } from "@profpipe/core";
import type { Content } from "./content.js";
import { createFolderCutter, fileName, personalPathsIn, withoutFolders } from "./folders.js";
import { createOwnTest } from "./pack/columns.js";

/** The keys under which a page has sentences and files that were looked up. */
const MESSAGES = ["caveats", "notes", "problem"];
/** Those under which it has source text, which was asked for, and numbers. */
const VERBATIM = ["text", "columns"];

/** What an offline page has, without the folders of whoever made it. */
export function shareable(content: Content, stacks: Stacks, inputs: readonly string[]): Content {
  const names = new Map(inputs.map((input) => [input, fileName(input)]));
  const cutFiles = createFolderCutter(filesOf(stacks));
  const strays: string[] = [];
  const known = mapTexts(content, (text, key) => {
    if (!MESSAGES.includes(key)) text = names.get(text) ?? cutFiles(text);
    else {
      // An input's path may have spaces in it.
      for (const [path, name] of names) text = text.split(path).join(name);
      text = withoutFolders(cutFiles(text));
    }
    strays.push(...personalPathsIn(text));
    return text;
  });
  return mapTexts(known, createFolderCutter([strays]));
}

/** The user's files apart from the libraries', and the project's from strays, or all would share a far higher folder. */
function filesOf({ entries, origins }: Stacks): string[][] {
  const isOwn = createOwnTest(origins);
  const here = (globalThis as { process?: { cwd(): string } }).process?.cwd() ?? "";
  const tables = new Set(entries.flatMap(({ stack }) => stack?.frame.table ?? []));
  const frames = [...tables].flatMap((table) => prefixesOf(table).frames);
  const groups: string[][] = [[], [], []];
  for (const [file, frame] of new Map(frames.map((frame) => [frame.func.file, frame]))) {
    groups[isOwn(frame) ? Number(!file.startsWith(here)) : 2].push(file);
  }
  return groups;
}

/** @param change - Gets the key of a text, or of the list that has it. */
function mapTexts(content: Content, change: (text: string, key: string) => string): Content {
  return JSON.parse(JSON.stringify(content), function (this: unknown, key, value: unknown) {
    if (Array.isArray(this) || VERBATIM.includes(key)) return value;
    const changed = (each: unknown): unknown =>
      typeof each === "string" ? change(each, key) : each;
    return Array.isArray(value) ? value.map(changed) : changed(value);
  }) as Content;
}
