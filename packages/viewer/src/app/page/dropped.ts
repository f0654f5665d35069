// The files and folders that are dropped on the page, as its inputs.
import type { Content, Group, InputFile } from "../../content.js";
import type { View } from "./address.js";

export interface DroppedFile {
  /** With its folders, if it came in one. */
  readonly path: string;
  readonly file: File;
}

export const isBytecode = ({ path }: DroppedFile): boolean => path.endsWith(".hl");
const isHidden = ({ path }: DroppedFile): boolean => path.includes("/.");

export function chosenFiles(list: FileList): DroppedFile[] {
  return [...list]
    .map((file) => ({ path: file.webkitRelativePath || file.name, file }))
    .filter((each) => !isHidden(each));
}

export async function droppedFiles({ items }: DataTransfer): Promise<DroppedFile[]> {
  // The items are gone after the first `await`.
  const given = [...items].map((item) => [item.webkitGetAsEntry(), item.getAsFile()] as const);
  const files = given.flatMap(([entry, file]) =>
    file && !entry?.isDirectory ? { path: file.name, file } : [],
  );
  const pending = given.flatMap(([entry]) => (entry?.isDirectory ? entry : []));
  for (const entry of pending) {
    if (entry.isFile) {
      const file = await new Promise<File>((...ends) =>
        (entry as FileSystemFileEntry).file(...ends),
      );
      files.push({ path: entry.fullPath.slice(1), file });
      continue;
    }
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    // Each call gives the next hundred or so.
    const next = (): Promise<FileSystemEntry[]> =>
      new Promise((...ends) => reader.readEntries(...ends));
    for (let some = await next(); some.length > 0; some = await next())
      pending.push(...some.filter(({ name }) => !name.startsWith(".")));
  }
  return files;
}

/** A folder is one input. That of a recording's heap dumps has one folder for each thread. */
function inputOf({ path }: DroppedFile): string {
  return /\/\d{4,}\.heapsnapshot$/.test(path) ? path.split("/")[0] : path.replace(/\/[^/]*$/, "");
}

/** What the address calls them. */
export function namesOf(files: readonly DroppedFile[]): string {
  return [...new Set(files.map(({ path }) => path.split("/")[0]))].sort().join(", ");
}

const byName = new Intl.Collator("en", { numeric: true });

/** What a name says of its place: below 0 for the run before. */
function sideOf(name: string): number {
  const words = name.toLowerCase().split(/[^a-z]+/);
  const hasAny = (...some: string[]): number => Number(words.some((word) => some.includes(word)));
  return hasAny("after", "new") - hasAny("before", "old");
}

/** Oldest first, as a diff and a series of dumps need them. It is a guess. */
function inOrder<T extends { readonly name: string; readonly time: number }>(inputs: T[]): T[] {
  // A copy has the time of copying, so names count first.
  const stemOf = ({ name }: T): string => name.replace(/\d+/g, "");
  const areNumbered = inputs.every((input) => stemOf(input) === stemOf(inputs[0]));
  return inputs.toSorted(
    (a, b) =>
      sideOf(a.name) - sideOf(b.name) ||
      (areNumbered ? 0 : a.time - b.time) ||
      byName.compare(a.name, b.name) ||
      a.time - b.time,
  );
}

export function contentOf(all: readonly DroppedFile[]): Content {
  const program = all.findLast(isBytecode);
  const inputs = new Map<
    string,
    { name: string; time: number; files: InputFile[]; isUnnamed: boolean }
  >();
  const seen = new Map<string, number>();
  for (const each of all.filter((file) => !isBytecode(file))) {
    const twins = (seen.get(each.path) ?? 0) + 1;
    seen.set(each.path, twins);
    const mark = twins > 1 ? ` (${twins})` : "";
    const name = inputOf(each) + mark;
    // A command would take a program in the folder for a capture.
    const isUnnamed = twins > 1 || (program !== undefined && inputOf(program) === name);
    const input = inputs.get(name) ?? { name, time: each.file.lastModified, files: [], isUnnamed };
    inputs.set(name, input);
    input.files.push({ name: each.path + mark, dropped: each.file });
  }
  return {
    groups: inOrder([...inputs.values()]).map(({ name, files, isUnnamed }) => ({
      paths: [name],
      files: files.sort((a, b) => byName.compare(a.name, b.name)),
      isUnnamed,
    })),
    attachments: program ? [{ name: program.path, dropped: program.file }] : [],
    query: { bytecode: program?.path },
  };
}

export const nameOfGroup = ({ paths }: Group): string => paths[0];

/** In the order that the user has given. Those that came later go last. */
export function ordered(groups: readonly Group[], { order = [] }: View): Group[] {
  const placeOf = (group: Group): number =>
    order.indexOf(nameOfGroup(group)) + 1 || order.length + 1;
  return groups.toSorted((a, b) => placeOf(a) - placeOf(b));
}

/** The inputs as the user has ordered and marked them. Where one side is marked, the rest are the other. */
export function arranged(content: Content, view: View): Content {
  const among =
    (names: readonly string[] = []) =>
    (group: Group) =>
      names.includes(nameOfGroup(group));
  const wanted = ordered(content.groups, view).filter((group) => !among(view.without)(group));
  const groups = wanted.length > 0 ? wanted : content.groups;
  const marked = [view.before, view.after].map((names) => groups.filter(among(names)));
  const rest = groups.filter((group) => !marked.flat().includes(group));
  const sides = marked.map((side) => (side.length > 0 ? side : rest));
  if (rest.length === groups.length || sides.some(({ length }) => length === 0))
    return { ...content, groups };
  const joined = sides.map((side): Group => ({
    paths: side.flatMap(({ paths }) => paths),
    files: side.flatMap(({ files }) => files),
    // A command takes a side as one file or folder.
    isUnnamed: side.length > 1 || side[0].isUnnamed,
  }));
  return { ...content, groups: joined, isPair: true };
}
