import { execFileSync } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { beforeAll, expect, test } from "vitest";
import { profpipeJson, served } from "../support/cli.js";
import { loadFixtures } from "../support/fixtures.js";
import { bytesOf, corpus, root, scratchFolder } from "../support/paths.js";
import { writeCaptures } from "../support/viewer-captures.js";
import { useViewer } from "../support/viewer.js";

const folder = scratchFolder();
beforeAll(() => writeCaptures(folder));
const { view, offline, visit } = useViewer(folder);
const json = (...args) => profpipeJson(args, { cwd: folder });
const saved = (name, data) => (writeFileSync(join(folder, name), data), join(folder, name));
const pageText = () => readFileSync(join(folder, "page.html"), "utf8");

/** Compares the first figures of the table with some rows of `top`. */
async function expectTop(viewer, expected, message?) {
  await viewer.click("Table");
  const [title] = await viewer.texts("[role=columnheader]");
  const rows = (await expected()).slice(0, 5);
  expect(await viewer.column(title, 5), message).toEqual(rows.map(({ self }) => self));
}

test("a dropped file of every format has the figures of `top`", async () => {
  const fixtures = (await loadFixtures()).sort((a, b) => a.bytes.length - b.bytes.length);
  const viewer = await view();
  const largest = new Map(fixtures.map((each) => [each.format, each]));
  for (const { name, path, format } of largest.values()) {
    await viewer.drop(saved(name, readFileSync(path)));
    expect(await viewer.text("header > .muted")).toBe(format);
    await expectTop(viewer, async () => (await viewer.command()).rows, format);
  }
});

test("two dropped files are a diff, and a HashLink heap takes its program along", async () => {
  const viewer = await view();
  const pair = ["before", "after"].map((name) => corpus(`hashlink/track/${name}.track.dump`));
  await viewer.drop(...pair.toReversed());
  await viewer.click("Table");
  const { rows } = json("diff", ...pair, "--limit", "3");
  expect(await viewer.column("change", 3)).toEqual(rows.map(({ delta }) => delta));

  const [heap, program] = ["leak-after.hlmemory.dump.gz", "leak.hl"].map((name) =>
    corpus(`hashlink/heap/${name}`),
  );
  await viewer.drop(heap);
  await viewer.drop(program);
  await viewer.click("Classes");
  const classes = json("retained", heap, "--bytecode", program, "--by", "class", "--limit", "5");
  expect((await viewer.names()).slice(0, 5)).toEqual(classes.rows.map(({ name }) => name));
});

test("a file that cannot be read says why, and a cut one can be shown in part", async () => {
  const viewer = await view();
  await viewer.drop(saved("letter.txt", "Dear reader,\nthis is no profile.\n"));
  expect(await viewer.text("[role=alert]")).toMatch(/^letter\.txt.*unknown format/);

  const whole = bytesOf(corpus("hashlink/cpu/before.hlprofile.dump"));
  await viewer.drop(saved("cut.dump", whole.subarray(0, 30_001)));
  expect(await viewer.text("[role=alert]")).toMatch(/^cut\.dump.*(truncated|ends)/);
  await viewer.click("Show what is there");
  await expectTop(viewer, () => json("top", "cut.dump", "--partial").rows);
  expect(await viewer.text(".notes")).toMatch(/partial|truncated/i);
});

test("Back stays with a dropped file, and a link to one asks for it", async () => {
  const viewer = await view("game.pb.gz");
  await viewer.page.evaluate(() => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(["dropped 3\n"], "other.folded"));
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
  });
  await viewer.idle();
  await viewer.click("Table");
  await viewer.click("Inverted");
  await viewer.after(viewer.page.evaluate(() => history.back()));
  expect(await viewer.names()).toEqual(["dropped"]);

  const pasted = await visit(viewer.page.url());
  expect(await pasted.text("[role=alert]")).toContain("This view is of other.folded");
  await pasted.drop(saved("other.folded", "again 3\n"));
  expect(await pasted.names()).toEqual(["again"]);
  await viewer.page.bringToFront();
  await viewer.after(viewer.page.evaluate(() => history.go(-2)));
  expect(await viewer.text("h1")).toBe("game.pb.gz");
});

test("an offline page names the filters that it was made with", async () => {
  const viewer = await offline("convert", "game.pb.gz", "--focus", "render");
  expect(await viewer.texts(".crumbs li")).toEqual(["Focus: render (built into this page)"]);
  expect((await viewer.command()).total).toBe(40);
});

test("standard input lasts over a reload", async () => {
  const viewer = await visit(await served(["-"], { input: "main;a 3\nmain;b 1\n" }));
  await viewer.after(viewer.page.reload());
  expect(await viewer.hover(2, 0.5)).toMatch(/^a Total 3 /);
});

test("sections stay apart, and negative weights have room", async () => {
  const file = join(root, "packages/importers/zig/fixtures/edges.report.txt");
  const sections = await view(file);
  // The first is empty.
  await expectTop(sections, () => json("top", file).sections[1].rows);

  const viewer = await view(saved("signed.folded", "main;alloc 8\nmain;free -6\n"));
  expect(await viewer.hover(1, 0.9)).toMatch(/^main Total 2 /);
  expect(await viewer.hover(2, 0.9)).toMatch(/^free Total -6 /);
});

test("mangled names are read", async () => {
  const file = join(root, "tests/pipeline/fixtures/pprof/mangled.pb");
  const viewer = await view(file, "--demangle");
  await viewer.click("Table");
  expect(await viewer.names()).toEqual(
    json("top", file, "--demangle").rows.map(({ name }) => name),
  );
});

test("a bundle is shown by its source map, down to the hot line", async () => {
  saved("app.ts", readFileSync(join(root, "tests/pipeline/fixtures/node/hot-line.cjs")));
  const options = { entryPoints: ["app.ts"], outfile: "out/app.js", minifyIdentifiers: true };
  buildSync({ ...options, absWorkingDir: folder, bundle: true, sourcemap: true });
  const flags = ["--cpu-prof", "--cpu-prof-name=app.cpuprofile", "--no-opt"];
  execFileSync(process.execPath, [...flags, "out/app.js"], { cwd: folder });

  const viewer = await view("app.cpuprofile");
  await viewer.click("Table");
  await viewer.click("handler", ".rows .name");
  await viewer.click("Source");
  expect(await viewer.text(".source .costliest")).toMatch(/▸ 6 .*line 6: all the time/);
  expect(await viewer.text("footer code")).not.toContain("--no-source-maps");
});

test("a plugin's source reaches the page", async () => {
  saved(
    "plugin.mjs",
    `export default [
      { apiVersion: 1, name: "made", async open(address, out) {
        const stack = out.stack([out.frame({ func: { name: address } })]);
        out.begin({ metrics: [{ name: "hits", unit: "count" }] }).sample({ stack, values: [7] });
      } },
    ];`,
  );
  const viewer = await view("made:up", "--plugin", "./plugin.mjs");
  expect(await viewer.hover(1, 0.5)).toMatch(/^made:up Total 7 /);
  expect((await viewer.command()).total).toBe(7);
});

test("an offline page has source only when asked", async () => {
  for (const flags of [[], ["--with-source"]]) {
    const viewer = await offline("convert", "game.pb.gz", ...flags);
    await viewer.clickFrame(3, 0.3);
    await viewer.click("Source");
    expect(pageText().includes("table.create(45)")).toBe(flags.length > 0);
    expect(await viewer.text("aside")).toMatch(
      flags.length > 0 ? /60 B ▸ 3 return table/ : /without --with-source/,
    );
  }
});

test("the offline page of a million objects has their holders and paths in under 5 MB", async () => {
  const file = corpus("luau/heap/large.json.gz");
  const viewer = await offline("convert", file);
  expect(statSync(join(folder, "page.html")).size).toBeLessThan(5e6);
  const { rows } = json("retained", file, "--by", "holder", "--limit", "5");
  expect(await viewer.column("holds", 5)).toEqual(rows.map(({ holds }) => holds));
  await viewer.after(viewer.page.click(".rows [role=row]"));
  expect(await viewer.text("aside .path")).toBe(rows[0].path);
  await viewer.click("Flame graph");
  expect(await viewer.hover(0, 0.5)).toContain("141 MiB");
});

test("a profile too large for its page says so, and keeps the table exact", async () => {
  const lines = Array.from(
    { length: 100_000 },
    (_, i) => `module${i % 400}x;a function with a name that is rather long, ${i}x;leaf 2\n`,
  );
  const viewer = await offline("convert", saved("large.folded", lines.join("")));
  expect(await viewer.text(".notes")).toContain("(smaller calls)");
  expect(await viewer.hover(0, 0.5)).toMatch(/Total 200,000 /);
  await viewer.click("Table");
  expect([(await viewer.names())[0], await viewer.column("self", 1)]).toEqual(["leaf", [200_000]]);
});

test("a stack 100,000 deep is drawn, and so is nothing", async () => {
  const deep = await view(saved("deep.folded", `${"f;".repeat(100_000)}last 1\n`));
  await deep.click("Table");
  expect(await deep.names()).toEqual(["last", "f"]);
  const empty = await offline("convert", "game.pb.gz", "--ignore", "main");
  expect(await empty.text(".view .hint")).toMatch(/^Nothing/);
});
