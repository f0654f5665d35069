import { copyFileSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { read } from "@profpipe/core";
import { expect, test } from "vitest";
import { corpusCaptures, everyImporter } from "../support/captures.js";
import { profpipe, profpipeJson } from "../support/cli.js";
import { corpus, scratchFolder } from "../support/paths.js";

const folder = scratchFolder();
const captures = corpusCaptures();

/** The importer that is chosen for an input. It is not run. */
async function chosenFor(source) {
  let chosen;
  const importers = everyImporter().map((importer) => ({
    ...importer,
    read: () => Promise.reject(new Error((chosen = importer.name))),
  }));
  const error = await read(source, importers)
    .forEach(() => {})
    .catch((thrown) => thrown);
  return chosen ?? error.code;
}

test.each(captures)(
  "$name is $format, under a name that says nothing",
  async ({ path, format }) => {
    const hidden = join(folder, "capture");
    copyFileSync(path, hidden);
    expect(await chosenFor(hidden)).toBe(format);
  },
);

// The one invalid capture has its own test, and the largest would only make this slow.
const piped = captures.filter(({ name }) => !/out-of-order|large/.test(name));

test.each(piped)("$name is $format on standard input", ({ path, format }) => {
  expect(profpipeJson(["info", "-"], { input: readFileSync(path) }).format).toBe(format);
});

// A README is left out, because it quotes the formats that it describes.
test("no importer claims an answer or a source file", async () => {
  const known = new Set(captures.map(({ path }) => path));
  const others = readdirSync(corpus(), { recursive: true })
    .map((name) => corpus(name))
    .filter((path) => statSync(path).isFile() && !known.has(path) && !path.endsWith("README.md"));
  expect(others.length).toBeGreaterThan(100);

  const claimed = [];
  for (const path of others) {
    const chosen = await chosenFor(path);
    if (chosen !== "unknown-format") claimed.push(`${path}: ${chosen}`);
  }
  expect(claimed).toEqual([]);
});

test("a HashLink program is named as one", () => {
  const { status, stderr } = profpipe(["info", corpus("hashlink/heap/leak.hl")]);
  expect(status).toBe(2);
  expect(stderr).toContain("this is a HashLink program");
});
