import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import type { Browser } from "playwright-core";
import { tool } from "./tools.js";

/** How often `step` runs before each snapshot. */
export const STEPS = 200;
const ROUNDS = [1, 2, 3];

/** What the programs allocate. It is on the first line, so that their own lines keep their numbers. */
export const ITEM =
  "class Item { constructor(n) { this.n = n; this.data = new Array(50).fill(n); } } ";

/** Runs a program that defines `step(n)` in Node.js, and gives the paths of its snapshots. */
export async function nodeSnapshots(node: string, folder: string, code: string) {
  const isModule = /^\s*(import|export) /m.test(code);
  const script = join(folder, isModule ? "app.mjs" : "app.cjs");
  writeFileSync(
    script,
    `${ITEM}${code}
    (async () => {
      for (let round = 1, n = 0; round <= ${ROUNDS.length}; round++) {
        while (n < round * ${STEPS}) await step(n++);
        await new Promise((resolve) => setTimeout(resolve, 20));
        process.getBuiltinModule("v8").writeHeapSnapshot(round + ".heapsnapshot");
      }
      process.exit();
    })();`,
  );
  await promisify(execFile)(tool(node), ["--no-warnings", script], { cwd: folder });
  return ROUNDS.map((round) => join(folder, `${round}.heapsnapshot`));
}

/** The same in a page. */
export async function pageSnapshots(browser: Browser, folder: string, code: string) {
  writeFileSync(join(folder, "app.js"), ITEM + code);
  writeFileSync(join(folder, "app.html"), '<body><script src="app.js"></script></body>');
  const page = await browser.newPage();
  try {
    await page.goto(pathToFileURL(join(folder, "app.html")).href);
    const session = await page.context().newCDPSession(page);
    const chunks: string[] = [];
    session.on("HeapProfiler.addHeapSnapshotChunk", ({ chunk }) => chunks.push(chunk));
    for (const round of ROUNDS) {
      const { exceptionDetails } = await session.send("Runtime.evaluate", {
        expression: `(async () => {
          for (let n = ${(round - 1) * STEPS}; n < ${round * STEPS}; n++) await step(n);
          await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 20)));
        })()`,
        awaitPromise: true,
      });
      if (exceptionDetails) throw new Error(exceptionDetails.exception?.description);
      await session.send("HeapProfiler.takeHeapSnapshot");
      writeFileSync(join(folder, `${round}.heapsnapshot`), chunks.splice(0).join(""));
    }
  } finally {
    await page.close();
  }
  return ROUNDS.map((round) => join(folder, `${round}.heapsnapshot`));
}
