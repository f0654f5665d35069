import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { metrics, read, write } from "@profpipe/core";
import { folded } from "@profpipe/exporter-folded";
import { pprof } from "@profpipe/exporter-pprof";
import { speedscope } from "@profpipe/exporter-speedscope";
import { hashlink } from "@profpipe/importer-hashlink";
import { julia } from "@profpipe/importer-julia";
import { luau } from "@profpipe/importer-luau";
import { speedscopeImporter } from "@profpipe/importer-speedscope";
import { v8 } from "@profpipe/importer-v8";
import { ownership } from "@profpipe/reducer-heap";
import { samples, weightsOf } from "@profpipe/testing";
import Ajv from "ajv";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchBrowser } from "../support/browser.js";
import { profpipe } from "../support/cli.js";
import { corpus, jsonOf, root, scratchFolder } from "../support/paths.js";

const release = join(root, "node_modules/speedscope/dist/release");
const validate = new Ajv().compile(jsonOf(join(release, "file-format-schema.json")));
const folder = scratchFolder();
let files = 0;
let browser;

beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser?.close());

async function exported(source, exporter = speedscope()) {
  const path = join(folder, `${files++}${exporter.extensions[0]}`);
  await write(source, exporter, path);
  return path;
}

/** Opens a file in speedscope's own page, in the view that lists the frames. */
async function inSpeedscope(path, look) {
  if (path.endsWith(".json")) expect(validate(jsonOf(path)) || validate.errors).toBe(true);
  const page = await browser.newPage({ offline: true, viewport: { width: 900, height: 900 } });
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  try {
    await page.goto(pathToFileURL(join(release, "index.html")).href);
    await page.setInputFiles("input[type=file]", path);
    await page.getByText("Sandwich").click();
    await page.getByText("Symbol Name").waitFor();
    const result = await look(page);
    expect(faults).toEqual([]);
    return result;
  } finally {
    await page.close();
  }
}

/** The rows on screen as `name total self`, heaviest self first. */
async function rowsOn(page) {
  const rows = page.locator("tr:has(td):visible");
  await rows.first().waitFor();
  const cells = await rows.evaluateAll((all) =>
    all.map((row) => [...row.cells].map((cell) => cell.textContent)),
  );
  const figure = (cell) => cell.replace(/ \(.*/, "");
  return cells.map(([total, self, name]) => `${name} ${figure(total)} ${figure(self)}`);
}

test("shows a Luau profile with Luau's own figures", async () => {
  const path = await exported(read(corpus("luau/cpu/gc.out"), luau()));
  expect(await inSpeedscope(path, rowsOn)).toEqual([
    "newParticle 692.49ms 509.80ms",
    "GC 195.89ms 195.89ms",
    "emit 710.19ms 17.60ms",
    "scheduleCallbacks 25.91ms 12.81ms",
    "(anonymous) 736.31ms 200.00µs",
  ]);
});

test.each([speedscope(), pprof(), folded()])("shows awkward names from $name", async (exporter) => {
  const events = samples("main;Array<Int> 5\nmain;</script> 4\n__proto__;更新😀 3\n- 2\nmain 1");
  expect(await inSpeedscope(await exported(events, exporter), rowsOn)).toEqual([
    "Array<Int> 5 5",
    "</script> 4 4",
    "更新😀 3 3",
    "(none) 2 2",
    "main 10 1",
    "__proto__ 3 0",
  ]);
});

test("shows the default metric of our pprof files", async () => {
  const events = samples("make 2048 3", { metrics: [metrics.bytes, metrics.count] });
  const rows = await inSpeedscope(await exported(events, pprof()), rowsOn);
  expect(rows).toEqual(["make 2.00 KB 2.00 KB"]);
});

test("a diff is two profiles, grew and shrank", async () => {
  const inputs = ["a 1\nb 9", "a 4\nb 2"].map((text) => exported(samples(text), folded()));
  const path = join(folder, "diff.speedscope.json");
  expect(profpipe(["diff", ...(await Promise.all(inputs)), "-o", path]).status).toBe(0);
  await inSpeedscope(path, async (page) => {
    await page.getByText("grew (1/2)").first().waitFor();
    expect(await rowsOn(page)).toEqual(["a 3 3"]);
    await page.keyboard.press("n");
    await page.getByText("shrank (2/2)").first().waitFor();
    await page.getByRole("cell", { name: "b", exact: true }).waitFor();
    expect(await rowsOn(page)).toEqual(["b 7 7"]);
  });
});

test("opens a stack of 20,000 frames and a frame with 60,000 callees", async () => {
  const deep = `${"down;".repeat(19_999)}bottom 900`;
  const wide = Array.from({ length: 60_000 }, (_, i) => `f${i} 1`);
  const rows = await inSpeedscope(await exported(samples([deep, ...wide].join("\n"))), rowsOn);
  expect(rows.slice(0, 2)).toEqual(["(other) 55,002 55,002", "bottom 900 900"]);
});

test("opens an empty capture", async () => {
  const table = (page) => page.locator("td:visible").allTextContents();
  expect(await inSpeedscope(await exported(samples("")), table)).toEqual([
    expect.stringMatching(/no symbols/i),
  ]);
});

test("what speedscope exports of our timeline is that timeline", async () => {
  const text = "a;b 2 thread=1\nc 7 thread=2\na 3 thread=1\na;b 4 thread=1";
  const saved = join(folder, "saved.json");
  await inSpeedscope(await exported(samples(text, { ordered: true })), async (page) => {
    const download = page.waitForEvent("download");
    await page.getByText("Export").click();
    await (await download).saveAs(saved);
  });
  const seen = [];
  const events = read(saved, [speedscopeImporter()]);
  await events.forEach(({ labels, values }) => seen.push(`${labels.thread}: ${values[0]}`));
  expect(seen).toEqual(["thread 1: 2", "thread 1: 3", "thread 1: 4", "thread 2: 7"]);
  expect(await weightsOf(events)).toEqual({ "a;b": 6, a: 3, c: 7 });
});

test.each([
  "luau/heap/chain.json.gz",
  "hashlink/cpu/threads.hlprofile.dump",
  "julia/mixed.allocs.json.gz",
  "v8/tsc.cpuprofile.gz",
])("opens %s, which is valid by its schema", async (name) => {
  const events = read(corpus(name), [...luau(), ...hashlink(), ...julia(), ...v8()]);
  const path = await exported(events.pipe(ownership()));
  const { shared, profiles, activeProfileIndex } = jsonOf(path);
  const { samples: paths, weights } = profiles[activeProfileIndex];
  const self = shared.frames.map(() => 0);
  paths.forEach((frames, i) => (self[frames.at(-1)] += weights[i]));
  const most = self.reduce((a, b) => Math.max(a, b));

  const [first] = await inSpeedscope(path, rowsOn);
  const heaviest = shared.frames.filter((_, i) => self[i] === most);
  expect(
    heaviest.some((frame) => first.startsWith(`${frame.name} `)),
    first,
  ).toBe(true);
});
