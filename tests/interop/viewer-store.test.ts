import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { folderStore } from "@profpipe/store";
import { beforeAll, expect, test } from "vitest";
import { served } from "../support/cli.js";
import { scratchFolder } from "../support/paths.js";
import { captureOf } from "../support/store-suite.js";
import { useViewer } from "../support/viewer.js";

const folder = scratchFolder();
const { view, offline } = useViewer(folder);
const HOSTS = ["a", "b", "c", "<img src=x onerror=alert(1)>"];

// From the third release on, parse takes 400 more. The last host always has 200 more in gc.
beforeAll(() =>
  folderStore(join(folder, "builds")).add(
    [1, 2, 3, 4].flatMap((release) =>
      HOSTS.map((host, i) =>
        captureOf(
          `main;parse ${release < 3 ? 500 : 900}\nmain;render 1000\nmain;gc ${i < 3 ? 100 : 300}\n`,
          { release: `1.${release}`, host },
          `2026-03-0${release}`,
        ),
      ),
    ),
  ),
);

test("a store's trend follows the label and the filters, as its command does", async () => {
  const viewer = await view("store:builds");
  await viewer.click("Trend");
  expect(await viewer.column("per capture")).toEqual([1650, 1650, 2050, 2050]);
  expect(await viewer.text("aside")).toMatch(/1\.3: step \+24\.2% .* \+400 parse$/);
  await viewer.page.evaluate(
    readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8"),
  );
  expect((await viewer.page.evaluate(() => globalThis.axe.run())).violations).toEqual([]);

  await viewer.after(viewer.page.goto(`${viewer.page.url()}&focus=gc`));
  await viewer.select("By", "host");
  expect(await viewer.text("aside h3")).toBe(`${HOSTS[3]}: outlier +200.0%`);
  expect(await viewer.column("total")).toEqual(
    (await viewer.command()).rows.map(({ total }) => total),
  );
});

test("a page has the trend that it was made with, and the stacks", async () => {
  const viewer = await offline("trend", "store:builds", "--focus", "parse");
  expect(await viewer.names()).toEqual(["2026-03-01", "2026-03-02", "2026-03-03", "2026-03-04"]);
  expect(await viewer.column("total")).toEqual([2000, 2000, 3600, 3600]);
  await viewer.click("Table");
  expect(await viewer.column("self", 1)).toEqual([11_200]);
});

test("two queries are compared as runs", async () => {
  const viewer = await view("--runs", "store:builds?release=1.2", "store:builds?release=1.3");
  await viewer.click("Table");
  expect(await viewer.column("change", 1)).toEqual([400]);
  expect((await viewer.command()).rows[0]).toMatchObject({ name: "parse", significant: true });
});

test("a request can choose filters, but no other report and no file", async () => {
  const address = await served(["store:builds"], { cwd: folder });
  const [, path] = /"trend":\{"url":"([^"]+)"/.exec(await (await fetch(address)).text());
  const query = { report: "source", sourceRoot: "/", bytecode: "missing.hl", by: ["release"] };
  const answer = await fetch(`${address}${path};${encodeURIComponent(JSON.stringify(query))}`);
  expect((await answer.json()).report).toMatchObject({ by: "release", steps: [{ name: "1.3" }] });
});
