import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { folderStore } from "@profpipe/store";
import { clickhouseStore } from "@profpipe/store-clickhouse";
import { samples } from "@profpipe/testing";
import { beforeAll, describe, expect, test } from "vitest";
import { served } from "../support/cli.js";
import { startChdb } from "../support/clickhouse.js";
import { scratchFolder } from "../support/paths.js";
import { captureOf } from "../support/store-suite.js";
import { useViewer } from "../support/viewer.js";

const folder = scratchFolder();
const { view, offline } = useViewer(folder);
const HOSTS = ["a", "b", "c", "<img src=x onerror=alert(1)>"];

const { newAddress } = await startChdb();
const STORES = { folder: `store:${join(folder, "builds")}`, ClickHouse: newAddress() };

async function add(address, captures) {
  const store = address.startsWith("store:")
    ? folderStore(address.slice(6))
    : clickhouseStore(address);
  await store.add(captures).finally(() => store.close());
}

// From the third release on, parse takes 400 more. The last host always has 200 more in gc.
beforeAll(async () => {
  for (const address of Object.values(STORES)) {
    const captures = [1, 2, 3, 4].flatMap((release) =>
      HOSTS.map((host, i) =>
        captureOf(
          `main;parse ${release < 3 ? 500 : 900}\nmain;render 1000\nmain;gc ${i < 3 ? 100 : 300}\n`,
          { release: `1.${release}`, host },
          `2026-03-0${release}`,
        ),
      ),
    );
    await add(address, captures);
  }
});

describe.each(Object.entries(STORES))("in a %s store", (_, address) => {
  test("the trend follows the label and the filters, as its command does", async () => {
    const viewer = await view(address);
    await viewer.click("Trend");
    expect(await viewer.column("per capture")).toEqual([1650, 1650, 2050, 2050]);
    expect(await viewer.text("aside .entries")).toMatch(/1\.3: step \+24\.2% .* \+400 parse$/);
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

  test.each(["release", ""])(
    "a step by '%s' leads to its diff, and to callers on both sides",
    async (by) => {
      const viewer = await view(address);
      await viewer.click("Trend");
      await viewer.select("By", by);
      await viewer.click("parse", "aside a");
      expect(await viewer.column("change", 1)).toEqual([400]);
      expect(await viewer.command()).toMatchObject({
        before: 1650,
        after: 2050,
        runs: { before: 4 },
      });
      expect(await viewer.texts('[aria-label^="Called by"] li')).toEqual([
        "500 100.0% main",
        "900 100.0% main",
      ]);
      await viewer.after(viewer.page.click(".crumbs button"));
      expect(await viewer.column("per capture")).toEqual([1650, 1650, 2050, 2050]);
    },
  );
});

/** Captures of four releases, in each of which `handle` is one line further down. */
const releases = (weightOf) =>
  [1, 2, 3, 4].flatMap((release) =>
    HOSTS.map((host) => ({
      events: samples(
        `main@app.go#1;main.(*Server).handle@app.go#${10 + release} ${weightOf(release)}\nmain@app.go#1 50`,
      ),
      labels: { release: `1.${release}`, host },
      time: new Date(`2026-03-0${release}`),
    })),
  );

test("a function that moves from release to release has no step", async () => {
  await add(
    `store:${join(folder, "moving")}`,
    releases(() => 100),
  );
  const viewer = await view("store:moving");
  await viewer.click("Table");
  await viewer.act("main.(*Server).handle", "Focus on it");
  await viewer.click("Trend");
  expect(await viewer.column("per capture")).toEqual([100, 100, 100, 100]);
});

test("a cause that has moved leads to its callers on both sides", async () => {
  await add(
    `store:${join(folder, "shifting")}`,
    releases((release) => (release < 3 ? 100 : 300)),
  );
  const viewer = await view("store:shifting");
  await viewer.click("Trend");
  expect(await viewer.text("aside .location")).toBe("app.go:13");
  await viewer.click("main.(*Server).handle", "aside a");
  expect(await viewer.texts('[aria-label^="Called by"] .number')).toEqual([
    "100 100.0%",
    "300 100.0%",
  ]);
});

test("a cause in an offline trend leads to its row, whatever its name", async () => {
  await add(
    `store:${join(folder, "slowing")}`,
    releases((release) => (release < 3 ? 100 : 300)),
  );
  const viewer = await offline("trend", "store:slowing", "--every", "24h");
  expect((await viewer.command()).rows.map(({ name }) => name)).toEqual(await viewer.names());
  await viewer.click("main.(*Server).handle", "aside a");
  expect(await viewer.column("self")).toEqual([1200, 1200, 400, 400]);
});

test("captures that are added show in every tab after a reload, and in none before", async () => {
  const address = `store:${join(folder, "growing")}`;
  const captureFor = (release) =>
    captureOf("main 10\n", { release: `${release}` }, `2026-03-0${release}`);
  await add(address, [1, 2].map(captureFor));
  const viewer = await view(address);
  await add(address, [captureFor(3)]);
  for (const count of [2, 3]) {
    await viewer.click("Trend");
    expect(await viewer.column("total")).toHaveLength(count);
    expect(/has changed/.test(await viewer.text(".notes"))).toBe(count === 2);
    await viewer.click("Table");
    expect(await viewer.column("self")).toEqual([10 * count]);
    await viewer.after(viewer.page.reload());
  }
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
