// Each view leads on to the next question, and files can be dropped in any way.
import { statSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { corpus, scratchFolder, writerIn } from "../support/paths.js";
import { writeCaptures, writeLeakingHeaps } from "../support/viewer-captures.js";
import { useViewer } from "../support/viewer.js";

const folder = scratchFolder();
const dumps = writeLeakingHeaps(folder);
beforeAll(() => writeCaptures(folder));
const { view, offline } = useViewer(folder);
const json = (...args) => profpipeJson(args, { cwd: folder });
const saved = writerIn(folder);

describe.each([
  ["served", () => view(...dumps)],
  ["offline", () => offline("leaks", ...dumps)],
])("the %s leak report", (_, open) => {
  test("leads to a leaked object, to all its holders, and to what it refers to", async () => {
    const viewer = await open();
    const { rows } = await viewer.command();
    expect(await viewer.column("growth", 3)).toEqual(rows.slice(0, 3).map(({ bytes }) => bytes));
    await viewer.click("Guest", '[aria-label="One of the leaked objects"] a');
    expect(await viewer.text("aside h2")).toBe("Guest");
    const holders = await viewer.texts('[aria-label="Also held by"] li');
    expect(holders).toContainEqual(expect.stringMatching(/^25 × .*rooms\[\*\]\.members/));
    expect(holders).toContainEqual(expect.stringMatching(/^1 × .*onTick/));
    expect(holders).not.toContainEqual(expect.stringContaining("(elements)"));
    expect(await viewer.text('[aria-label="Refers to"]')).toContain("bag Array");
  });
});

test("a page of leaks has no folder of its maker's, and is under 5 MB", async () => {
  const viewer = await offline("leaks", ...dumps.map((name) => join(folder, name)));
  expect(await viewer.text("h1")).toBe(dumps.join(" → "));
  expect(await viewer.page.content()).not.toContain(folder);
  expect(statSync(join(folder, "page.html")).size).toBeLessThan(5e6);
});

test("a class lists its instances, and Dominators reveals one that is not among the first", async () => {
  const viewer = await view(dumps[1]);
  await viewer.click("Classes");
  await viewer.act("Guest");
  await viewer.click("List its instances");
  expect(await viewer.text(".view .legend")).toBe("Rows: 300.");
  await viewer.click("Classes");
  expect((await viewer.names()).length).toBeGreaterThan(5);
  await viewer.back();
  await viewer.tabTo(".grid");
  await viewer.press("End");
  const { id } = (await viewer.command()).rows.at(-1);
  await viewer.click("Show in Dominators");
  expect(await viewer.text(".rows [aria-selected=true]")).toMatch(new RegExp(`Guest ${id} `));
  const inSight = await viewer.page.$eval(".rows [aria-selected=true]", (row) => {
    const [own, grid] = [row, row.closest(".grid")].map((each) => each.getBoundingClientRect());
    return own.top >= grid.top && own.bottom <= grid.bottom;
  });
  expect(inSight).toBe(true);
});

describe("dropped files", () => {
  const totals = async (viewer) => (await viewer.texts(".view .summary b")).slice(0, 2);

  test("can be reordered, added to, left out and marked, and a guessed order says so", async () => {
    const [a, b, ...more] = [10, 20, 15, 60, 63, 57].map((weight, i) =>
      saved(`run${i}.folded`, `main ${weight}\n`),
    );
    const viewer = await view();
    await viewer.drop(b, a);
    expect(await totals(viewer)).toEqual(["10", "20"]);
    await viewer.click("Files: their order is a guess", "summary");
    await viewer.after(viewer.page.click('[aria-label="Move run1.folded up"]'));
    expect([await totals(viewer), await viewer.text("summary")]).toEqual([["20", "10"], "Files"]);

    await (await viewer.page.$(".files input")).uploadFile(...more);
    await expect.poll(() => totals(viewer), { timeout: 60_000 }).toEqual(["225"]);
    await viewer.click("Files", "summary");
    for (const i of [3, 4, 5]) await viewer.select(`Role of run${i}.folded`, "after");
    expect(await totals(viewer)).toEqual(["45", "180"]);
    await viewer.click("Files are repeats", ".files button");
    await viewer.after(viewer.page.reload());
    expect(await totals(viewer)).toEqual(["15", "60"]);
    await viewer.click("Files", "summary");
    await viewer.select("Role of run0.folded", "without");
    await viewer.click("Files are repeats", ".files button");
    expect(await totals(viewer)).toEqual(["35", "180"]);
  });

  test("go by the words in their names, and their list is in sight", async () => {
    const files = [saved("game-after.folded", "main 2\n"), saved("game.folded", "main 1\n")];
    const viewer = await view();
    await viewer.drop(...files);
    expect(await totals(viewer)).toEqual(["1", "2"]);
    await viewer.click("Files: their order is a guess", "summary");
    const list = await viewer.page.$(".files > div");
    expect(await list.isIntersectingViewport({ threshold: 0.99 })).toBe(true);
    await viewer.press("Escape");
    expect(await viewer.page.$(".files[open]")).toBe(null);
  });

  test("can be folders", async () => {
    const viewer = await view();
    await viewer.dragIn(join(folder, "new"), join(folder, "old"));
    await viewer.click("Files are repeats", ".toolbar button");
    await viewer.click("Table");
    expect(await viewer.column("change", 3)).toEqual([2000, -1000, 100]);
    expect((await viewer.command()).runs).toEqual({ before: 5, after: 5 });
  });

  test("can be a HashLink program first, and then its heap", async () => {
    const [heap, program] = ["leak-after.hlmemory.dump.gz", "leak.hl"].map((name) =>
      corpus(`hashlink/heap/${name}`),
    );
    const viewer = await view();
    await viewer.dragIn(program);
    expect(await viewer.text("[role=alert]")).toContain("Now drop its heap dump");
    await viewer.drop(heap);
    await viewer.click("Classes");
    const { rows } = json("retained", heap, "--bytecode", program, "--by", "class", "--limit", "3");
    expect((await viewer.names()).slice(0, 3)).toEqual(rows.map(({ name }) => name));
  });

  test("get errors without flags, and a page of ours is called one", async () => {
    const viewer = await view();
    await viewer.drop(saved("letter.txt", "Dear reader,\nthis is no profile.\n"));
    expect(await viewer.text("[role=alert]")).toMatch(/unknown format(?!.*--\w)/);
    profpipe(["convert", "game.pb.gz", "-o", "ours.html"], { cwd: folder });
    await viewer.drop(join(folder, "ours.html"));
    expect(await viewer.text("[role=alert]")).toContain("a page that profpipe wrote");
  });
});
