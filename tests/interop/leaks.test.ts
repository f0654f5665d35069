// Every program of the table, on real heaps of each host, so that one cure cannot break another.
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { read } from "@profpipe/core";
import { v8HeapSnapshot } from "@profpipe/importer-v8";
import { leaks } from "@profpipe/reducer-heap";
import type { Browser } from "playwright-core";
import { lastValueFrom } from "rxjs";
import { afterAll, beforeAll, describe, test } from "vitest";
import { launchBrowser } from "../support/browser.js";
import { nodeSnapshots, pageSnapshots } from "../support/heaps.js";
import { scratchFolder } from "../support/paths.js";
import { LEAKS, SOUND } from "./leak-shapes.js";

const scratch = scratchFolder();
let browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser.close());

describe.each(["node-oldest", "node-current", "page"])("in %s", (host) => {
  const programs = [...LEAKS, ...SOUND].filter(({ only = host }) => host.startsWith(only));

  test.for(programs)("$name", async ({ code, rows: expected }, { expect }) => {
    const folder = mkdtempSync(join(scratch, "heaps-"));
    const dumps = await (host === "page"
      ? pageSnapshots(browser, folder, code)
      : nodeSnapshots(host, folder, code));
    const { rows } = await lastValueFrom(read(dumps, v8HeapSnapshot()).pipe(leaks()));
    rmSync(folder, { recursive: true });

    // A leak drags small tables along, such as the index of a queue. Without one, no row is allowed.
    const least = expected.length > 0 ? rows[0]?.bytes / 8 : 0;
    const texts = rows
      .filter(({ bytes }) => bytes >= least)
      .map(({ path, gained, callbacks, parts }) =>
        [path, gained, [...callbacks, ...parts.map((part) => part.path)]].join(" | "),
      );
    expect(texts).toEqual(expected.map((row) => expect.stringMatching(row)));
  });
});
