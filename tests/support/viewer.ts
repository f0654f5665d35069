// Works the viewer as a person does. Puppeteer drives both Chromium and, by WebDriver BiDi, a stock Firefox.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, type KeyInput, launch, type Page } from "puppeteer-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { CHROMIUM_FLAGS } from "./browser.js";
import { bin, profpipe, served } from "./cli.js";
import { tool } from "./tools.js";

/** Chromium does not start as root without it. */
const AS_ROOT = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
const LAUNCHES = {
  Chromium: () =>
    launch({ executablePath: tool("chromium"), args: [...CHROMIUM_FLAGS, ...AS_ROOT] }),
  Firefox: () =>
    launch({
      browser: "firefox",
      executablePath: tool("firefox-esr"),
      extraPrefsFirefox: { "network.dns.disabled": true },
    }),
};
export const BROWSERS = Object.keys(LAUNCHES);

/** The height of a row of frames. */
const ROW = 20;

/** Starts a browser for the tests around the call. Commands run in `folder`. */
export function useViewer(folder: string, name = "Chromium") {
  let browser: Browser;
  beforeAll(async () => void (browser = await LAUNCHES[name]()));
  afterAll(() => browser?.close());

  /** The test fails on any console message, error or dialog, and on a request to anywhere else. */
  async function visit(address: string, viewport = {}) {
    const page = await browser.newPage();
    const incidents: string[] = [];
    const own = ["blob:", "data:", address.split("#")[0]];
    page.on("console", (message) => incidents.push(message.text()));
    page.on("pageerror", (error) => incidents.push(String(error)));
    page.on("dialog", (dialog) => void (incidents.push(dialog.message()), dialog.dismiss()));
    page.on("request", (request) => {
      if (!own.some((start) => request.url().startsWith(start))) incidents.push(request.url());
    });
    onTestFinished(async () => {
      await page.close();
      expect(incidents).toEqual([]);
    });
    page.setDefaultTimeout(120_000);
    await page.setViewport({ width: 1200, height: 800, ...viewport });
    await page.goto(address);
    const viewer = new Viewer(page, folder);
    await viewer.idle();
    return viewer;
  }

  return {
    visit,
    view: async (...args: string[]) => visit(await served(args, { cwd: folder })),
    /** The page that a command writes. */
    offline(...args: string[]) {
      const { status, stderr } = profpipe([...args, "-o", "page.html"], { cwd: folder });
      expect(status, stderr).toBe(0);
      return visit(pathToFileURL(join(folder, "page.html")).href);
    },
  };
}

/** Each action returns when the page has come to rest. */
export class Viewer {
  readonly page: Page;
  readonly #folder: string;

  constructor(page: Page, folder: string) {
    this.page = page;
    this.#folder = folder;
  }

  /** For longer than the address takes to follow the view. */
  async idle() {
    await this.page.evaluate(async () => {
      for (let calm = 0; calm < 5;) {
        await new Promise((resolve) => setTimeout(resolve, 20));
        calm = document.querySelector("[aria-busy=true]") ? 0 : calm + 1;
      }
    });
  }

  async after(action: Promise<unknown>) {
    await action;
    await this.idle();
  }

  texts(selector: string) {
    return this.page.$$eval(selector, (all) =>
      all.map((each) => (each as HTMLElement).innerText.replace(/\s+/g, " ").trim()),
    );
  }

  async text(selector: string) {
    return (await this.texts(selector)).at(0);
  }

  /** Waits for the chosen frame or row, which a key asks the worker for. */
  chooses(name: string) {
    return expect.poll(() => this.text("aside h2"), { timeout: 60_000 }).toBe(name);
  }

  async click(label: string, selector = "a, button") {
    const index = (await this.texts(selector)).indexOf(label);
    if (index < 0) throw new Error(`No "${label}" among ${await this.texts(selector)}`);
    await this.after((await this.page.$$(selector))[index].click());
  }

  /** Chooses a row of the table by the start of its name, and presses a button beside it. */
  async act(name: string, action?: string) {
    const index = (await this.texts(".rows .place")).findIndex((text) => text.startsWith(name));
    if (index < 0) throw new Error(`No "${name}" among ${await this.names()}`);
    await this.after((await this.page.$$(".rows .place"))[index].click());
    if (action) await this.click(action, "aside button");
  }

  back() {
    return this.after(this.page.evaluate(() => history.back()));
  }

  select(label: string, value: string) {
    return this.after(this.page.select(`select[aria-label="${label}"]`, value));
  }

  async press(...keys: KeyInput[]) {
    for (const key of keys) await this.after(this.page.keyboard.press(key));
  }

  /** By Tab alone. */
  async tabTo(selector: string) {
    const isThere = () => this.page.evaluate((s) => document.activeElement.matches(s), selector);
    for (let presses = 0; !(await isThere()); presses++) {
      if (presses > 60) throw new Error(`Tab does not reach ${selector}`);
      await this.page.keyboard.press("Tab");
    }
  }

  async search(text: string) {
    await this.page.$eval("[type=search]", (input: HTMLInputElement) => {
      input.focus();
      input.select();
    });
    await this.after(this.page.keyboard.type(text));
  }

  async drop(...paths: string[]) {
    await (await this.page.$("input[type=file]:not(.files *)")).uploadFile(...paths);
    await this.page.waitForSelector("header");
    await this.idle();
  }

  /** As from a file manager, so that folders can be among them. */
  async dragIn(...files: string[]) {
    const session = await this.page.createCDPSession();
    const data = { items: [], files, dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"] as const)
      await session.send("Input.dispatchDragEvent", { type, x: 200, y: 300, data });
    await this.page.waitForSelector("header, [role=alert]");
    await this.idle();
  }

  /** @param across - A share of the width. */
  async pointAt(row: number, across: number, selector = ".chart canvas") {
    const { x, y, width } = await (await this.page.$(selector)).boundingBox();
    return [Math.round(x + across * width), Math.round(y + (row + 0.5) * ROW)] as const;
  }

  async clickFrame(row: number, across: number, options = {}) {
    await this.after(this.page.mouse.click(...(await this.pointAt(row, across)), options));
  }

  /** The tooltip of a frame. */
  async hover(row: number, across: number) {
    await this.after(this.page.mouse.move(...(await this.pointAt(row, across))));
    return this.text(".tooltip");
  }

  /** The colours across a frame's middle line, as `[r, g, b]`, from its left edge on. */
  pixels(row: number, across: number, length = 1) {
    return this.page.$eval(
      ".chart canvas",
      (canvas: HTMLCanvasElement, y, across, length) => {
        const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
        copy.drawImage(canvas, 0, 0);
        const { data } = copy.getImageData(across * canvas.width, y, length, 1);
        return Array.from({ length }, (_, i) => [...data.slice(4 * i, 4 * i + 3)]);
      },
      (row + 0.5) * ROW,
      across,
      length,
    );
  }

  names() {
    return this.texts(".rows .name");
  }

  /** The first cells of a column, as exact numbers if they are figures. */
  column(title: string, count = 10) {
    return this.page.$eval(
      ".grid",
      (grid, title, count) => {
        const [head, ...rows] = grid.querySelectorAll("[role=row]");
        const index = [...head.children].findIndex((cell) => cell.textContent === title);
        if (index < 0) throw new Error(`No column "${title}" in ${head.textContent}`);
        return rows.slice(0, count).map(({ children }) => {
          const { title, classList } = children[index] as HTMLElement;
          return classList.contains("number") ? parseFloat(title) : title;
        });
      },
      title,
      count,
    );
  }

  /**
   * The JSON of the command line that the page shows, as a shell takes it.
   *
   * @param paths - Those of the inputs, where the line has only their names.
   */
  async command(paths: string[] = []) {
    const shown = await this.page.$eval("footer code", ({ textContent }) => textContent);
    const line = shown.replace(
      /\S+/g,
      (word) => paths.find((path) => path.endsWith(`/${word}`)) ?? word,
    );
    const script = `profpipe() { "$NODE" "$BIN" "$@"; }; ${line} --json`;
    const env = { ...process.env, NODE: process.execPath, BIN: bin };
    const options = { cwd: this.#folder, env, maxBuffer: 2 ** 30, stdio: "pipe" } as const;
    return JSON.parse(String(execFileSync("bash", ["-c", script], options)));
  }
}
