import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import { afterAll } from "vitest";

export const root = resolve(import.meta.dirname, "../..");

/** A path in the corpus. Its absence is a failure, never a skip. */
export function corpus(path = "") {
  const folder = process.env.PROFPIPE_CORPUS ?? join(root, "../shared/corpus");
  if (!existsSync(folder)) throw new Error(`No corpus at ${folder}. Set PROFPIPE_CORPUS.`);
  return join(folder, path);
}

/** The paths in a folder of the corpus whose names match. There has to be at least one. */
export function corpusFiles(folder: string, pattern: RegExp) {
  const names = readdirSync(corpus(folder)).filter((name) => pattern.test(name));
  if (names.length === 0) throw new Error(`Nothing in ${corpus(folder)} matches ${pattern}.`);
  return names.sort().map((name) => join(corpus(folder), name));
}

/** The bytes of `path` or of `path.gz`, unzipped. */
export function bytesOf(path: string) {
  const bytes = readFileSync(existsSync(path) ? path : `${path}.gz`);
  return bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes) : bytes;
}

export const textOf = (path: string) => bytesOf(path).toString();
export const jsonOf = (path: string) => JSON.parse(textOf(path));

/** A new folder that is removed after the tests of the file that asks for it. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "profpipe-test-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Gives a function that writes a file in this folder, and returns its path. */
export const writerIn = (folder: string) => (name: string, content: string | Uint8Array) => {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
};

/** Every page of the manual, relative to the root. */
export function markdownFiles() {
  const pages: string[] = [];
  const folders = ["."];
  for (const folder of folders) {
    for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
      if (/^(\..*|node_modules|dist|bundle|out|api)$/.test(entry.name)) continue;
      if (entry.isDirectory()) folders.push(join(folder, entry.name));
      else if (entry.name.endsWith(".md")) pages.push(join(folder, entry.name));
    }
  }
  return pages;
}
