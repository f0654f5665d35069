// The user's place in a view lasts over filters, tabs and the browser's Back.
import { join } from "node:path";
import { write } from "@profpipe/core";
import { pprof } from "@profpipe/exporter-pprof";
import { samples } from "@profpipe/testing";
import { beforeAll, expect, test } from "vitest";
import { profpipeJson } from "../support/cli.js";
import { corpus, root, scratchFolder, writerIn } from "../support/paths.js";
import { writeCaptures } from "../support/viewer-captures.js";
import { useViewer } from "../support/viewer.js";

const folder = scratchFolder();
beforeAll(() => writeCaptures(folder));
const { view } = useViewer(folder);
const saved = writerIn(folder);

async function choose(viewer, row, across, action) {
  await viewer.clickFrame(row, across, { button: "right" });
  await viewer.click(action, ".menu button");
}

test("a zoom stays on its frame when a filter is undone", async () => {
  const viewer = await view(
    saved("via.folded", "main;via;work;leaf 4\nmain;other;leaf 6\n"),
    "--hide",
    "via",
  );
  await viewer.clickFrame(2, 0.8, { count: 2 });
  await viewer.after(viewer.page.click('[aria-label="Undo Hide: via"]'));
  expect(await viewer.hover(3, 0.1)).toMatch(/^work Total 4 /);
});

test("a zoom stays on its frame when recursion is folded", async () => {
  const stacks = "main;a;b;a;c;work 4\nmain;a;b;c;other 6\n";
  const viewer = await view(saved("loop.folded", stacks));
  await viewer.clickFrame(6, 0.8, { count: 2 });
  await choose(viewer, 3, 0.5, "Fold recursion");
  expect(await viewer.hover(4, 0.1)).toMatch(/^work Total 4 /);
});

test("a second Focus narrows the first, and so does a second Start from it", async () => {
  for (const action of ["Focus on it", "Start from it"]) {
    const viewer = await view("game.pb.gz");
    await viewer.click("Table");
    await viewer.act("render", action);
    await viewer.act("physics", action);
    expect(await viewer.text(".view .summary b")).toBe("15 B");
    expect((await viewer.command()).total).toBe(15);
  }
});

test("each graph keeps its zoom while another tab is shown", async () => {
  const viewer = await view("game.pb.gz");
  await viewer.clickFrame(2, 0.8, { count: 2 });
  await viewer.click("Inverted");
  expect(await viewer.hover(1, 0.3)).toMatch(/^physics/);
  await viewer.click("Flame graph");
  expect(await viewer.hover(2, 0.1)).toMatch(/^render/);
});

test("Back undoes a search and a choice of rows, and stays on the page", async () => {
  const viewer = await view("game.pb.gz");
  await viewer.search("physics");
  await viewer.press("Enter", "Enter");
  await viewer.back();
  expect(await viewer.text("aside h3")).toBe("Most self weight");
  await viewer.click("Table");
  await viewer.act("think");
  await viewer.act("render");
  await viewer.back();
  expect([await viewer.text("aside h2"), (await viewer.names())[0]]).toEqual([
    undefined,
    "physics",
  ]);
});

test("the menu's filters work under --strip-path and --label-root", async () => {
  const stacks =
    "run@/srv/app/a/x.js#1 6 thread=one\nrun@/srv/app/x.js#1 3 thread=one\nrun@/srv/app/x.js#9 2 thread=two";
  await write(samples(stacks), pprof(), join(folder, "paths.pb.gz"));
  const viewer = await view("paths.pb.gz", "--strip-path", "/srv/app", "--label-root", "thread");
  const total = async () => [await viewer.text(".view .summary b"), (await viewer.command()).total];
  await viewer.click("Table");
  await viewer.act("run x.js:1", "Focus on it");
  expect(await total()).toEqual(["3", 3]);
  await viewer.after(viewer.page.click(".crumbs button"));
  await viewer.act("two", "Keep only this");
  expect(await total()).toEqual(["2", 2]);
  await viewer.after(viewer.page.click(".crumbs button"));
  await viewer.select("By", "file");
  await viewer.act("a/x.js", "Focus on it");
  expect(await total()).toEqual(["6", 6]);
});

test("time order zooms out by a step, and a spike names its game frame", async () => {
  const file = join(root, "tests/pipeline/fixtures/hashlink/slow-frame.hlprofile.dump.gz");
  const viewer = await view(file, "--from", "100ms", "--until", "120ms");
  await viewer.click("Time order");
  await viewer.tabTo(".chart");
  await viewer.press("Backspace");
  expect(await viewer.text(".crumbs span")).toBe("Time: 90.0ms to 130.0ms");
  const [{ labels }] = profpipeJson(["timeline", file]).spikes;
  const title = await viewer.page.$eval(".spike", (spike) => spike.getAttribute("title"));
  expect(title).toContain(`game frame ${labels.game_frame},`);
});

/** True if the last character of the first such element is within the cell's edges. */
const showsEnd = (viewer, selector) =>
  viewer.page.$eval(selector, (element) => {
    const text = document.createTreeWalker(element, NodeFilter.SHOW_TEXT).nextNode() as Text;
    const range = new Range();
    range.setStart(text, text.length - 1);
    range.setEnd(text, text.length);
    const [last, own] = [range, element].map((each) => each.getBoundingClientRect());
    return element.scrollWidth > own.width && last.left >= own.left && last.right <= own.right + 1;
  });

test("a path and a location that are too long keep their ends", async () => {
  const long = `${"name".repeat(60)}@${"folder/".repeat(30)}file.js#123 1`;
  await write(samples(long), pprof(), join(folder, "long.pb.gz"));
  const viewer = await view("long.pb.gz");
  await viewer.click("Table");
  expect(await showsEnd(viewer, ".rows .location")).toBe(true);

  const heap = await view(corpus("v8/chat-after.heapsnapshot.gz"));
  await heap.search("^.{70,}");
  expect(await showsEnd(heap, ".rows [role=gridcell]:last-child")).toBe(true);
});

test("Ctrl+C copies a row's name, and the graph has the focus after a reset", async () => {
  const viewer = await view("game.pb.gz");
  await viewer.clickFrame(2, 0.8, { count: 2 });
  await viewer.click("Reset zoom");
  expect(await viewer.page.evaluate(() => document.activeElement.className)).toBe("chart");

  await viewer.click("Table");
  await viewer.act("think");
  await viewer.page.evaluate(() => {
    navigator.clipboard.writeText = async (text) => void (globalThis.copied = text);
  });
  await viewer.page.keyboard.down("Control");
  await viewer.press("c");
  expect(await viewer.page.evaluate(() => globalThis.copied)).toBe("think");
});
