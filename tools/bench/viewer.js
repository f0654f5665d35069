// The viewer in Chromium. Times are taken in the page, up to the frame that shows the result.
/* global document, requestAnimationFrame, window */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { OUTPUT } from "./commands.js";
import { measure, profpipe } from "./measure.js";

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const ms = (time) => `${Math.round(time)} ms`;

/** Runs in the page, from its start: when the main view is first drawn, and the longest wait for a frame. */
function watch() {
  window.longestFrame = 0;
  let last;
  requestAnimationFrame(function onFrame(now) {
    if (!window.drawn) requestAnimationFrame(onFrame);
    if (last && document.querySelector("header"))
      window.longestFrame = Math.max(window.longestFrame, now - last);
    if (document.querySelector(".chart canvas, .rows [role=row]"))
      window.drawn ??= performance.now();
    last = now;
  });
}

/** Opens a page in a new browser, and gives it to `use` once it is drawn. */
async function withPage(address, use) {
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const args = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"];
  const browser = await chromium.launch({ executablePath, args });
  try {
    const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
    await page.addInitScript(watch);
    // The browser's own start is not the page's.
    await page.waitForTimeout(1000);
    await page.goto(address);
    await page.waitForFunction(() => window.drawn, null, { timeout: 120_000, polling: 200 });
    return await use(page);
  } finally {
    await browser.close();
  }
}

async function withView(file, use) {
  const [node, ...args] = profpipe("view", "--no-open", file);
  const server = spawn(node, args, { stdio: ["ignore", "pipe", "ignore"] });
  try {
    const [line] = await once(server.stdout, "data");
    return await withPage(String(line).trim(), use);
  } finally {
    server.kill();
  }
}

const timesOf = (page) =>
  page.evaluate(() => ({ drawn: window.drawn, frame: window.longestFrame }));

async function repeated(runs, run) {
  const results = [];
  while (results.length < runs) results.push(await run());
  return (key) => median(results.map((each) => each[key]));
}

async function opening(inputs, runs, flags) {
  const file = flags["cpu-profile"] ?? (await inputs.compilerProfile());
  const page = `${OUTPUT}.html`;
  measure(profpipe("convert", file, "-o", page));
  const served = await repeated(runs, () => withView(file, timesOf));
  const offline = await repeated(runs, () => withPage(pathToFileURL(page).href, timesOf));
  rmSync(page);
  return `drawn after ${ms(served("drawn"))} by view, and ${ms(offline("drawn"))} from a file`;
}

/** Runs in the page: the time from the next double click to the frame after the new graph. */
function timeZoom() {
  window.zoomed = new Promise((resolve) => {
    const onZoom = ({ timeStamp }) =>
      requestAnimationFrame(function onFrame() {
        if (document.querySelector(".view[aria-busy=true]")) requestAnimationFrame(onFrame);
        else setTimeout(() => resolve(performance.now() - timeStamp));
      });
    window.addEventListener("dblclick", onZoom, { once: true });
  });
}

/** Each is to a frame that was not looked into before, from the whole graph or from a zoom. */
const ZOOMS = 16;
/** In a hurry, the callers of the last frame are still being worked out at the next zoom. */
const HURRY_MS = 700;

async function zooming(inputs) {
  return withView(await inputs.pprof(500_000), async (page) => {
    const { drawn } = await timesOf(page);
    const rest = () =>
      page.waitForFunction(() => !document.querySelector("[aria-busy=true]"), null, {
        timeout: 60_000,
        polling: 200,
      });
    const { x, y, width } = await page.locator(".chart canvas").boundingBox();
    async function series(firstRow, wait) {
      const times = [];
      for (let i = 0; i < ZOOMS; i++) {
        if (i % 2 === 0) await page.keyboard.press("Escape");
        await wait();
        await page.evaluate(timeZoom);
        await page.mouse.dblclick(
          x + width * (0.02 + i / (ZOOMS + 1)),
          y + 20 * (firstRow + 0.5 + 2 * (i % 2)),
        );
        times.push(await page.evaluate(() => window.zoomed));
      }
      return `median ${ms(median(times))}, worst ${ms(Math.max(...times))}`;
    }
    const calm = await series(3, rest);
    const hurried = await series(4, () => page.waitForTimeout(HURRY_MS));
    return `drawn after ${ms(drawn)}; zooms: ${calm}; in a hurry: ${hurried}`;
  });
}

async function heap(inputs, runs, flags) {
  const file = flags["luau-heap"] ?? (await inputs.luauHeap(1_000_000));
  const of = await repeated(runs, async () => {
    const command = 1000 * measure(profpipe("retained", file)).seconds;
    return { command, ...(await withView(file, timesOf)) };
  });
  const ratio = (of("drawn") / of("command")).toFixed(2);
  return `drawn after ${ms(of("drawn"))} | retained ${ms(of("command"))} | ${ratio} times as long; longest frame ${ms(of("frame"))}`;
}

export const VIEWER_TRIALS = { "view-open": opening, "view-zoom": zooming, "view-heap": heap };
