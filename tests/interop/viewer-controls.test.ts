import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { profpipeJson, served } from "../support/cli.js";
import { capturesNamed } from "../support/named-captures.js";
import { corpus, root, scratchFolder } from "../support/paths.js";
import { writeCaptures } from "../support/viewer-captures.js";
import { useViewer } from "../support/viewer.js";

const folder = scratchFolder();
beforeAll(() => writeCaptures(folder));
const { view, offline, visit } = useViewer(folder);
const heaps = ["before", "after"].map((name) =>
  join(root, `examples/captures/heap-${name}.json.gz`),
);

test("search takes the command line's patterns, counts a stack once, and steps", async () => {
  const viewer = await view("game.pb.gz");
  const matches = () => viewer.text(".matches");
  await viewer.press("/");
  await viewer.after(viewer.page.keyboard.type("update|physics"));
  expect(await matches()).toMatch(/^Matches: 75 B, 75.0% of all/);
  await viewer.search("/^PHYS/i");
  await viewer.press("Enter", "Enter");
  expect(await matches()).toContain("2 of 2");
  expect(await viewer.text("aside .figures")).toMatch(/^Total 15 B/);
  await viewer.clickFrame(2, 0.8, { count: 2 });
  expect(await matches()).toContain("65.0% of all, 37.5% of the zoom");

  await viewer.search("ai");
  expect(await matches()).toContain("100 B");
  await viewer.search("world");
  expect(await matches()).toContain("65 B");
  await viewer.click("Names only");
  expect(await matches()).toBe("No match");
  await viewer.search("a(");
  expect(await viewer.text(".search [role=alert]")).toMatch(/regular expression/);
});

test("a frame's menu adds filters, and breadcrumbs undo them", async () => {
  writeFileSync(join(folder, "deep.folded"), "main;walk;walk;walk;leaf 6\nmain;other 4\n");
  const viewer = await view("deep.folded");
  const choose = async (row, across, action) => {
    await viewer.clickFrame(row, across, { button: "right" });
    await viewer.click(action, ".menu button");
  };
  await choose(2, 0.3, "Fold recursion");
  expect(await viewer.hover(3, 0.3)).toMatch(/^leaf/);
  await choose(1, 0.3, "Hide it");
  await choose(1, 0.8, "Drop its stacks");
  await choose(1, 0.8, "Own code only");
  expect(await viewer.texts(".crumbs span")).toEqual([
    "Without: other",
    "Hide: main",
    "Own code",
    "Recursion: collapse",
  ]);
  await viewer.after(viewer.page.click('[aria-label="Undo Own code"]'));
  expect((await viewer.command()).root.children).toMatchObject([
    { name: "walk", total: 6, children: [{ name: "leaf" }] },
  ]);
  await viewer.after(viewer.page.click('[aria-label="Undo Without: other"]'));
  expect(await viewer.hover(1, 0.8)).toMatch(/^other Total 4/);
});

test("another metric or size keeps the zoom and the choice, and an empty metric is not offered", async () => {
  const viewer = await view("game.pb.gz");
  expect(await viewer.texts("[aria-label=Metric] option")).toEqual(["count", "bytes"]);
  await viewer.clickFrame(2, 0.3, { count: 2 });
  await viewer.select("Metric", "count");
  await viewer.after(viewer.page.setViewport({ width: 380, height: 700 }));
  expect(await viewer.hover(3, 0.7)).toMatch(/^think .* Total 5 /);
  expect(await viewer.text("aside h2")).toBe("update");
  expect(await viewer.page.evaluate(() => document.documentElement.scrollWidth)).toBe(380);
});

test("a table keeps its place over a resize and a reload, but not over a sort or a search", async () => {
  const viewer = await view("many.folded");
  const scrolled = () => viewer.page.$eval(".grid", ({ scrollTop }) => scrollTop);
  await viewer.click("Table");
  await viewer.tabTo(".grid");
  await viewer.press("End", "ArrowUp");
  await viewer.chooses("f299x");
  await viewer.after(viewer.page.$eval(".grid", (grid) => grid.scrollTo(0, 2400)));
  await viewer.after(viewer.page.setViewport({ width: 1000, height: 700 }));
  await viewer.after(viewer.page.reload());
  expect([await scrolled(), await viewer.text("aside h2")]).toEqual([2400, "f299x"]);

  await viewer.click("total");
  expect([await scrolled(), (await viewer.names())[0]]).toEqual([0, "main"]);
  await viewer.after(viewer.page.$eval(".grid", (grid) => grid.scrollTo(0, 2400)));
  await viewer.search("x");
  expect([await scrolled(), (await viewer.names())[0]]).toEqual([0, "f0x"]);
});

test.each(["line", "type"])("rows go by %s", async (key) => {
  const file = join(root, "examples/captures/game.track.dump");
  const viewer = await offline("convert", file);
  await viewer.click("Table");
  await viewer.select("By", key);
  const { rows } = profpipeJson(["top", file, "--by", key, "--limit", "10"]);
  const title = (await viewer.texts("[role=columnheader]"))[0];
  expect(await viewer.column(title)).toEqual(rows.map(({ self }) => self));
});

test("a thread's name keeps only that thread, and From and Until take offsets", async () => {
  const file = corpus("hashlink/cpu/threads.hlprofile.dump");
  const viewer = await view(file);
  const threads = await viewer.texts(".thread");
  const { rows } = profpipeJson(["top", file, "--by", "thread"]);
  expect(threads.toSorted()).toEqual(rows.map(({ name }) => name).sort());
  await viewer.click(threads[1]);
  await viewer.page.type("[aria-label=Until]", "50ms");
  await viewer.press("Enter");
  await viewer.click("Table");
  const part = profpipeJson(["top", file, "--where", `thread=${threads[1]}`, "--until", "50ms"]);
  expect(part.total).toBeGreaterThan(0);
  expect(await viewer.column("total", 3)).toEqual(part.rows.slice(0, 3).map(({ total }) => total));
});

test("a tap shows a frame's figures", async () => {
  const address = await served(["game.pb.gz"], { cwd: folder });
  const viewer = await visit(address, { width: 390, height: 800, hasTouch: true, isMobile: true });
  await viewer.after(viewer.page.touchscreen.tap(...(await viewer.pointAt(2, 0.8))));
  expect(await viewer.text("aside .figures")).toBe("Total 40 B 40.0% Self 25 B 25.0%");
});

test("the keyboard reaches a frame that is too thin to draw", async () => {
  writeFileSync(join(folder, "thin.folded"), "main;wide 1000000\nmain;thin;below 1\n");
  const viewer = await view("thin.folded");
  await viewer.tabTo(".chart");
  await viewer.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowDown");
  await viewer.chooses("below");
  expect(await viewer.hover(3, 0.5)).toMatch(/^below Total 1 /);
});

test("the dominator tree opens by key and by mouse, and an object has its other holders", async () => {
  const viewer = await view(heaps[1]);
  const retained = (...args) => profpipeJson(["retained", heaps[1], "--limit", "5", ...args]).rows;
  await viewer.click("Classes");
  // As in the command's text, and unlike its JSON, the runtime's own objects are left out.
  expect(await viewer.column("retained", 5)).toEqual(
    retained("--by", "class", "--limit", "9")
      .filter(({ name }) => name !== "proto")
      .slice(0, 5)
      .map((row) => row.retained),
  );

  await viewer.click("Dominators");
  const [top] = retained("--under", "roots");
  const [below] = retained("--under", top.id);
  await viewer.tabTo(".grid");
  await viewer.press("ArrowDown", "ArrowRight", "ArrowRight");
  expect(await viewer.column("id", 2)).toEqual([top.id, below.id]);
  expect(await viewer.text("aside .path")).toBe(below.path);
  await viewer.after(viewer.page.click(".twisty"));
  expect(await viewer.column("id", 2)).not.toContain(below.id);

  const { id } = retained().find(({ path }) => path === "Game.Heartbeat");
  const { related } = profpipeJson(["why", heaps[1], "--id", id]);
  const pick = encodeURIComponent(JSON.stringify({ name: "", id }));
  const object = await visit(`${viewer.page.url().split("#")[0]}#pick=${pick}`);
  const holders = await object.texts('[aria-label="Also held by"] .path');
  expect(holders).toEqual(related[1].rows.map(({ path, reference }) => `${path} → ${reference}`));
});

test("names stay text in every view, and in the command line", async () => {
  const name = `</script><img src=x onerror=alert('$(id)')>`;
  const { stacks, heap } = capturesNamed(name, 7);
  writeFileSync(join(folder, "<b> $x.pb"), stacks);
  writeFileSync(join(folder, "named.json"), heap);
  for (const file of ["<b> $x.pb", "named.json"]) {
    const viewer = await offline("convert", file, "--title", name);
    expect(await viewer.text("h1")).toBe(name);
    for (const tab of await viewer.texts("[aria-label=Views] a")) {
      await viewer.click(tab);
      await viewer.tabTo(".chart, .grid");
      await viewer.press("ArrowDown");
      expect(await viewer.page.$("img")).toBe(null);
    }
    await viewer.click(
      (await viewer.names()).find((each) => each.includes(name)),
      ".rows .name",
    );
    await viewer.click("Focus on it");
    const { rows } = await viewer.command();
    expect(await viewer.names()).toEqual(rows.map((row) => row.name));
  }
});

const axe = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
const inTheme = (viewer, value) =>
  viewer.after(viewer.page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]));

test.each([
  ["no file", []],
  ["a profile", [corpus("hashlink/cpu/threads.hlprofile.dump")]],
  ["source", ["game.pb.gz"]],
  ["heaps", heaps],
  ["a diff", ["--runs", "old", "new"]],
])("axe finds nothing in any view of %s, light or dark", async (subject, args) => {
  const viewer = await view(...args);
  await viewer.page.evaluate(axe);
  const tabs = subject === "source" ? ["Table"] : await viewer.texts("[aria-label=Views] a");
  for (const tab of tabs.length > 0 ? tabs : [undefined]) {
    if (tab) {
      await viewer.click(tab);
      await viewer.tabTo(".chart, .grid");
      await viewer.press("ArrowDown");
    }
    if (subject === "source") await viewer.click("Source");
    for (const theme of ["light", "dark"]) {
      await inTheme(viewer, theme);
      const { violations } = await viewer.page.evaluate(() => globalThis.axe.run());
      const found = violations.flatMap(({ id, nodes }) =>
        nodes.slice(0, 2).map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
      );
      expect(found, `${tab}, ${theme}`).toEqual([]);
    }
  }
});

// Axe cannot see into a canvas, so this notes each label's colour and the pixel behind it.
test.each(["light", "dark"])("every label on the %s graph has a contrast of 4.5", async (theme) => {
  const luminance = (rgb) =>
    rgb
      .map((value) => value / 255)
      .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4))
      .reduce((sum, part, i) => sum + part * [0.2126, 0.7152, 0.0722][i], 0);
  const cpu = (name) => corpus(`hashlink/cpu/${name}.hlprofile.dump`);
  for (const files of [[corpus("julia/mixed.allocs.json.gz")], [cpu("before"), cpu("after")]]) {
    const viewer = await view(...files);
    await inTheme(viewer, theme);
    await viewer.page.evaluate(() => {
      const { fillText } = CanvasRenderingContext2D.prototype;
      const probe = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
      const probed = () => [...probe.getImageData(0, 0, 1, 1).data.slice(0, 3)];
      globalThis.pairs = [];
      CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
        if (!this.canvas.closest(".chart") || y >= this.canvas.height) return;
        probe.drawImage(this.canvas, Math.floor(x), y, 1, 1, 0, 0, 1, 1);
        const behind = probed();
        probe.fillStyle = this.fillStyle;
        probe.fillRect(0, 0, 1, 1);
        globalThis.pairs.push([behind, probed()]);
        fillText.call(this, text, x, y);
      };
    });
    await viewer.click("Inverted");
    await viewer.search("a");
    const pairs = await viewer.page.evaluate(() => globalThis.pairs);
    const contrasts = pairs.map((pair) => {
      const [dark, light] = pair.map(luminance).sort((a, b) => a - b);
      return (light + 0.05) / (dark + 0.05);
    });
    expect(contrasts.length).toBeGreaterThan(20);
    expect(Math.min(...contrasts)).toBeGreaterThanOrEqual(4.5);
  }
});
