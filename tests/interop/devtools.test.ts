// Against the code of Chrome DevTools itself, on the same snapshots.
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { launchBrowser } from "../support/browser.js";
import { profpipeJson } from "../support/cli.js";
import { devtoolsSizes } from "../support/devtools.js";
import { nodeSnapshots, pageSnapshots } from "../support/heaps.js";
import { scratchFolder } from "../support/paths.js";

const scratch = scratchFolder();

const PROGRAM = `
  class App { store = { rows: new Array(500000).fill(1.5) }; }
  globalThis.app = new App();
  const onTheStack = app.store;
  const keys = [], extra = new WeakMap(), views = [];
  function step(n) {
    keys.push({});
    extra.set(keys.at(-1), new Item(n));
    setInterval(step.bind(null, onTheStack, new Uint8Array(100)), 1e7);
    if (!globalThis.document) return;
    views.push(document.createElement("div"));
    views.at(-1).innerHTML = "<p>text <b>bold</b></p>";
  }`;

async function snapshotIn(host: string) {
  const folder = mkdtempSync(join(scratch, "heaps-"));
  if (host !== "page") return (await nodeSnapshots(host, folder, PROGRAM))[0];
  const browser = await launchBrowser();
  return (await pageSnapshots(browser, folder, PROGRAM).finally(() => browser.close()))[0];
}

describe.each(["node-oldest", "node-current", "page"])("a snapshot from %s", (host) => {
  test("has DevTools' sizes with --devtools, and its detached elements", async () => {
    const path = await snapshotIn(host);
    const theirs = await devtoolsSizes(path);
    const { rows } = profpipeJson(["retained", path, "--devtools"]);
    expect(rows).toHaveLength(theirs.size);
    const differs = ({ id, self, retained }) =>
      theirs.get(id).self !== self || theirs.get(id).retained !== retained;
    expect(rows.filter(differs).slice(0, 5)).toEqual([]);

    const isDetached = ({ name }) => name.startsWith("Detached <");
    const detached = profpipeJson(["top", path, "--by", "class"]).rows.filter(isDetached);
    const count = detached.reduce((sum, row) => sum + row.count, 0);
    expect(count).toBe([...theirs.values()].filter(isDetached).length);
    expect(count).toBe(host === "page" ? 600 : 0);
  });
});
