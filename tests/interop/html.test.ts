import { statSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Exportable, metrics, write } from "@profpipe/core";
import { html } from "@profpipe/exporter-html";
import { diff } from "@profpipe/reducer-diff";
import { emit, samples } from "@profpipe/testing";
import type { Browser, Page } from "playwright-core";
import { EMPTY } from "rxjs";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { launchBrowser } from "../support/browser.js";
import { profpipe, profpipeJson } from "../support/cli.js";
import { corpus, scratchFolder } from "../support/paths.js";

const file = join(scratchFolder(), "page.html");
let browser: Browser;
let page: Page;
/** Console messages, errors, dialogs, and requests for anything but the page. */
let incidents: string[];

beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser.close());
afterEach(async () => {
  await page.close();
  expect(incidents).toEqual([]);
});

async function visit() {
  const url = pathToFileURL(file).href;
  incidents = [];
  page = await browser.newPage({ viewport: { width: 1200, height: 800 }, offline: true });
  page.on("console", (message) => incidents.push(message.text()));
  page.on("pageerror", (error) => incidents.push(String(error)));
  page.on("dialog", (dialog) => void (incidents.push(dialog.message()), dialog.dismiss()));
  page.on("request", (request) => request.url() !== url && incidents.push(request.url()));
  await page.goto(url);
}

async function show(source: Exportable, title?: string) {
  await write(source, html({ title }), file);
  await visit();
}

const settled = (probe: () => Promise<unknown>) => expect.poll(probe, { timeout: 30_000 });
const frame = (name: string) => page.locator(`.frame[name="${name}"] rect`).first();
const namesOf = (selector: string) =>
  page.locator(selector).evaluateAll((all) => all.map((each) => each.getAttribute("name")));
const tableNames = () => page.locator("tbody button").allTextContents();
const sortBy = (title: string) => page.locator("th button", { hasText: title }).click();

/** A frame's width as a whole percentage of the root's. */
async function widthOf(name: string) {
  const [own, all] = await Promise.all(
    [name, "all"].map((each) => frame(each).getAttribute("width")),
  );
  return Math.round((100 * Number(own)) / Number(all));
}

const game = samples(
  `main@game.lua;update@game.lua;physics@world.lua 50 1
   main@game.lua;update@game.lua;think@ai.lua 10 5
   main@game.lua;render@game.lua 40 4`,
  { metrics: [metrics.bytes, metrics.count] },
);

test("zooms in on a click, and out by a caller, the button or Escape", async () => {
  await show(game);
  const exits = [
    () => frame("main").click(),
    () => page.click("#reset"),
    () => page.keyboard.press("Escape"),
  ];
  for (const exit of exits) {
    await settled(() => widthOf("physics")).toBe(50);
    await frame("update").click();
    await settled(() => widthOf("physics")).toBe(83);
    expect(await namesOf(".frame")).not.toContain("render");
    await exit();
  }
  await settled(() => widthOf("render")).toBe(40);
});

test("shows a frame's figures under the pointer", async () => {
  await show(game);
  await frame("update").hover();
  const text = await page.innerText("#tooltip");
  expect(text.split("\n").join("|")).toBe("update|game.lua|Total|60 B|60.0%|Self|0|0.0%");
});

test("searches names and files, as text or by pattern, and counts nested matches once", async () => {
  await show(game);
  await page.keyboard.press("/");
  await page.keyboard.type("PHYS");
  expect(await namesOf(".match")).toEqual(["physics"]);
  expect(await tableNames()).toEqual(["physics"]);
  expect(await page.innerText("#matches")).toBe("Matched: 50 B (50.0%)");

  await page.fill("#search", "/update|ai\\.lua/");
  expect(await namesOf(".match")).toEqual(["update", "think"]);
  expect(await page.innerText("#matches")).toBe("Matched: 60 B (60.0%)");

  await page.fill("#search", "/(/");
  expect(await page.innerText("#matches")).toBe("No match");
  await page.keyboard.press("Escape");
  expect(await tableNames()).toHaveLength(5);
});

test("sorts the table, and finds the frames of a row", async () => {
  await show(game);
  expect((await tableNames()).slice(0, 3)).toEqual(["physics", "render", "think"]);
  await sortBy("Total");
  expect(await tableNames()).toEqual(["main", "update", "physics", "render", "think"]);
  await sortBy("Total");
  expect(await tableNames()).toEqual(["think", "render", "physics", "update", "main"]);
  await sortBy("Name");
  expect(await tableNames()).toEqual(["main", "physics", "render", "think", "update"]);
  await page.locator("tbody button", { hasText: "think" }).click();
  expect(await namesOf(".match")).toEqual(["think"]);
});

test("switches the metric, and keeps the zoom", async () => {
  await show(game);
  await frame("update").click();
  await page.locator("#metrics button", { hasText: "count" }).click();
  expect(await page.innerText("#total")).toBe("count 10");
  await settled(() => widthOf("think")).toBe(83);
  expect((await tableNames())[0]).toBe("think");
});

test("colours a diff by growth", async () => {
  const before = samples("main;same 10\nmain;up 10\nmain;gone 30");
  await show(samples("main;same 10\nmain;up 30\nmain;new 10").pipe(diff(before)));
  expect((await namesOf(".frame.grew")).sort()).toEqual(["new", "up"]);
  expect(await namesOf(".frame.shrank")).toEqual(["gone"]);
  const fillOf = (name: string) => frame(name).evaluate((rect) => getComputedStyle(rect).fill);
  const fills = await Promise.all(["same", "up", "new", "gone"].map(fillOf));
  expect(new Set(fills).size).toBe(4);
  expect((await tableNames()).slice(0, 3)).toEqual(["gone", "up", "new"]);
});

test("keeps hostile names as text", async () => {
  const names = [
    "</script><script>alert(1)</script>",
    "<img src=x onerror=alert(2)>",
    "<!--",
    "__proto__",
  ];
  const events = emit((out) => {
    const stack = out.stack(names.map((name) => out.frame({ func: { name, file: name } })));
    out
      .begin({ metrics: names.map((name) => ({ name, unit: name })) })
      .sample({ stack, values: [1, 1, 1, 1] });
  });
  await show(events, names[1]);
  await settled(() => page.locator(".frame div").allTextContents()).toEqual(["all", ...names]);
  expect((await tableNames()).sort()).toEqual(names.toSorted());
  await page.locator(".frame rect").nth(2).hover();
  expect(await page.innerText("#tooltip strong")).toBe(names[1]);
  expect(await page.innerText("h1")).toBe(names[1]);
  expect(await page.locator("img").count()).toBe(0);
});

test("follows the window's width", async () => {
  await show(game);
  await page.setViewportSize({ width: 360, height: 640 });
  await settled(async () => Number(await frame("all").getAttribute("width")) < 360).toBe(true);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});

test("draws a stack 100,000 deep", async () => {
  await show(samples(`${"f;".repeat(100_000)}last 1`));
  await page.locator(".merged rect").click();
  expect(await page.locator("#reset").isEnabled()).toBe(true);
  expect(await tableNames()).toEqual(["last", "f"]);
});

test("says so when there is nothing to show", async () => {
  await show(EMPTY);
  expect(await page.isVisible("#empty")).toBe(true);
});

test.each(["v8/tsc.cpuprofile.gz", "julia/mixed.allocs.json.gz"])(
  "the table of %s has the figures of `top`",
  async (name) => {
    expect(profpipe(["convert", corpus(name), "-o", file]).status).toBe(0);
    await visit();
    const { rows } = profpipeJson(["top", corpus(name), "--limit", "3"]);
    const exact = (column: number) =>
      page
        .locator(`tbody td:nth-child(${column})`)
        .evaluateAll((cells) => cells.slice(0, 3).map((cell) => parseFloat(cell.title)));
    expect(await exact(1)).toEqual(rows.map(({ self }) => self));
    expect(await exact(2)).toEqual(rows.map(({ total }) => total));
  },
);

test("shows who owns a heap of a million objects in under 5 MB", async () => {
  expect(profpipe(["convert", corpus("luau/heap/large.json.gz"), "-o", file]).status).toBe(0);
  expect(statSync(file).size).toBeLessThan(5e6);
  await visit();
  expect(await page.innerText("#total")).toBe("bytes 141 MiB");
  expect((await namesOf(".frame")).join()).toContain("players");
});
