import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, test } from "vitest";
import { libraries } from "../../tools/build/workspace.js";
import { launchBrowser } from "../support/browser.js";
import { profpipe, profpipeJson } from "../support/cli.js";
import { root } from "../support/paths.js";

const captures = join(root, "examples/captures");
const track = readFileSync(join(captures, "game.track.dump"));
// The first line of the dump, which HashLink wrote, has the total.
const trackBytes = Number(/\((\d+) bytes\)/.exec(String(track))?.[1]);

const PORTABLE = [
  "rxjs",
  ...libraries
    .map(({ manifest }) => manifest.name)
    .filter((name) => /\/(core|preset|operators|importer|reducer|exporter)/.test(name)),
];

let browser;
let page;
const complaints = [];

beforeAll(async () => {
  // From the built packages, as a user's bundler finds them: no alias, shim or external.
  const { outputFiles, warnings } = await build({
    stdin: {
      resolveDir: join(root, "tests"),
      contents: `${PORTABLE.map((name, i) => `import * as p${i} from "${name}";`).join("")}
        globalThis.profpipe = Object.assign({}, ${PORTABLE.map((_, i) => `p${i}`).join()});`,
    },
    bundle: true,
    platform: "browser",
    format: "esm",
    write: false,
  });
  expect(warnings).toEqual([]);
  browser = await launchBrowser();
  page = await browser.newPage();
  page.on("pageerror", (error) => complaints.push(error));
  page.on("request", (request) => complaints.push(request.url()));
  await page.addScriptTag({ content: outputFiles[0].text, type: "module" });
  await page.waitForFunction(() => globalThis.profpipe);
});

afterAll(async () => {
  await browser?.close();
  expect(complaints).toEqual([]);
});

/** The total that a pipeline finds in the page, or the code of its error. */
function totalOf(bytes, how, partial = false) {
  return page.evaluate(
    async ([base64, how, partial]) => {
      const { read, hashlinkTrack, hide, flat, lastValueFrom } = globalThis.profpipe;
      const blob = new Blob([Uint8Array.from(atob(base64), (each) => each.charCodeAt(0))]);
      const source = { blob, stream: blob.stream(), path: "track.dump" }[how];
      const table = read(source, [hashlinkTrack()], { partial }).pipe(hide(/^hl\./), flat());
      return lastValueFrom(table).then(
        ({ total }) => total,
        ({ code }) => code,
      );
    },
    [bytes.toString("base64"), how, partial],
  );
}

test.each(["blob", "stream"])("a pipeline reads a %s, gzipped or not", async (how) => {
  expect(await totalOf(track, how)).toBe(trackBytes);
  expect(await totalOf(gzipSync(track), how)).toBe(trackBytes);
  expect(await totalOf(gzipSync(gzipSync(track)), how)).toBe(trackBytes);
});

test("a cut or damaged archive, and a path, are errors with their cause", async () => {
  const zipped = gzipSync(track);
  expect(await totalOf(zipped.subarray(0, -5), "blob")).toBe("truncated");
  expect(await totalOf(zipped.subarray(0, -5), "blob", true)).toBe(
    profpipeJson(["top", "-", "--partial"], { input: zipped.subarray(0, -5) }).total,
  );
  expect(
    await totalOf(
      zipped.map((byte, i) => (i === zipped.length - 6 ? ~byte : byte)),
      "blob",
    ),
  ).toBe("malformed");
  expect(await totalOf(track, "path")).toBe("usage");
});

test.each([
  [["profile.out"], { report: "tree", inverted: true }, "tree --inverted"],
  [["heap-after.json.gz"], { report: "retained", limit: 5 }, "retained --limit 5"],
  [["heap-before.json.gz", "heap-after.json.gz"], { report: "leaks" }, "leaks"],
  [["heap-before.json.gz", "heap-after.json.gz"], { report: "diff" }, "diff"],
])("the preset gives for %j and %j what the command line gives", async (names, query, line) => {
  const found = JSON.parse(String(await exported(names, { ...query, to: "json" })));
  expect(found).toEqual(profpipeJson([...line.split(" "), ...names], { cwd: captures }));
});

test.each(["pprof", "speedscope", "folded"])(
  "the page writes %s that the command line reads",
  async (to) => {
    const input = await exported(["game.track.dump"], { report: "convert", to });
    expect(profpipeJson(["top", "-"], { input }).total).toBe(trackBytes);
  },
);

test("the page writes an HTML page with the same stacks", async () => {
  const packOf = (page) => {
    const { pack } = JSON.parse(/<script id="content".*?>(.*?)<\/script>/s.exec(page)[1]);
    // Two implementations of gzip need not write the same bytes.
    return { ...pack, columns: String(gunzipSync(Buffer.from(pack.columns, "base64"))) };
  };
  const { stdout } = profpipe(["convert", "profile.out", "--to", "html"], { cwd: captures });
  const written = await exported(["profile.out"], { report: "convert", to: "html" });
  expect(packOf(String(written))).toEqual(packOf(stdout));
});

/** What the query's exporter writes in the page, for these captures as `File`s. */
async function exported(names, query) {
  const files = names.map((name) => [name, readFileSync(join(captures, name), "base64")]);
  const bytes = await page.evaluate(
    async ([files, query]) => {
      const { createPreset, toBytes } = globalThis.profpipe;
      const preset = createPreset();
      const sources = files.map(
        ([name, base64]) =>
          new File([Uint8Array.from(atob(base64), (each) => each.charCodeAt(0))], name),
      );
      return [...(await toBytes(preset.run(sources, query), preset.exporterOf(query)))];
    },
    [files, query],
  );
  return Buffer.from(bytes);
}
