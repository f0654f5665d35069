// Walks through random views and filters. Every figure is the command line's, or within its marked bound.
import { readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { fieldOf, formatName, formatValue } from "@profpipe/core";
import { createPreset } from "@profpipe/preset";
import fc from "fast-check";
import { lastValueFrom } from "rxjs";
import { beforeAll, expect, test } from "vitest";
import { corpus, root, scratchFolder } from "../support/paths.js";
import { writeCaptures, writeLargeRuns } from "../support/viewer-captures.js";
import { useViewer, type Viewer } from "../support/viewer.js";

const folder = scratchFolder();
beforeAll(async () => (writeLargeRuns(folder), await writeCaptures(folder)));
const { view, offline } = useViewer(folder);
const example = (name) => join(root, "examples/captures", name);

const STEPS = Number(process.env.WALK_STEPS ?? 10);
const SEED = Number(process.env.WALK_SEED ?? 1);
const LISTS = ["focus", "alsoFocus", "ignore", "showFrom", "hide", "where"];

type Choose = <T>(all: readonly T[]) => T;

/** The command line's query for the page's address, with the inputs on its sides. */
function askedBy(address: string, inputs: string[][]) {
  const given = new URLSearchParams(new URL(address).hash.slice(1));
  const places = given.has("input") ? [given.get("base"), given.get("input")] : [...inputs.keys()];
  const sides = places.flatMap((place) => (place === null ? [] : [inputs[Number(place)]]));
  const query = {
    ...Object.fromEntries(
      LISTS.filter((key) => given.has(key)).map((key) => [key, given.getAll(key)]),
    ),
    ...Object.fromEntries(["metric", "recursion"].map((key) => [key, given.get(key) ?? undefined])),
    own: given.has("own") || undefined,
    busy: given.has("busy"),
    ...(sides.length === 2
      ? { runs: given.has("runs"), normalize: given.has("normalize") }
      : given.has("runs") && { per: `${sides[0].length}:run` }),
  };
  return { sides, query, by: given.get("by") ?? undefined, tab: given.get("view") || "flame" };
}

/** Does one thing that the page offers. */
async function wander(viewer: Viewer, choose: Choose, inputs: number) {
  const press = async (selector: string) => {
    const all = await viewer.page.$$(selector);
    if (all.length > 0) await viewer.after(choose(all).click());
  };
  const pickFrom = async (label: string, most = Infinity) => {
    const values = await viewer.page.$$eval(`[aria-label="${label}"] option`, (all) =>
      all.map(({ value }) => value),
    );
    // The items after the named inputs are the single files of folders.
    const usable = values.filter((value) => !(Number(value) >= most));
    if (usable.length > 0) await viewer.select(label, choose(usable));
  };
  async function filter() {
    await viewer.click("Table");
    const rows = (await viewer.page.$$(".rows .place")).slice(0, 12);
    if (rows.length === 0) return;
    await viewer.after(choose(rows).click({ button: "right" }));
    const actions = (await viewer.texts(".menu button")).filter(
      (text) => !/^(Copy|Find)/.test(text),
    );
    await (actions.length > 0
      ? viewer.click(choose(actions), ".menu button")
      : viewer.press("Escape"));
  }
  await choose([
    ...[filter, filter, filter],
    () => press(".crumbs button"),
    () => press(".crumbs button"),
    () => press(".toolbar > button"),
    () => pickFrom("Metric"),
    () => pickFrom("By"),
    ...(inputs > 1
      ? [() => pickFrom("Show", inputs), () => pickFrom("Compared with", inputs)]
      : []),
  ])();
  const tabs = await viewer.texts("[aria-label=Views] a");
  await viewer.click(choose(tabs.filter((tab) => tab !== "Time order")));
}

/** @param exact - The number behind the text, where the page has one. */
function expectFigure(text: string, truth: number, unit, what: string, exact?: number) {
  const shown = exact ?? Number(text.replace(/[^\d.]/g, ""));
  const slack = exact === undefined ? Math.abs(truth) / 200 : 1e-6;
  if (text.startsWith("≥")) expect(shown, what).toBeLessThanOrEqual(truth + slack);
  else if (text.startsWith("≤")) expect(shown, what).toBeGreaterThanOrEqual(truth - slack);
  else if (exact !== undefined) expect(exact, what).toBeCloseTo(truth, 3);
  else expect(text, what).toBe(formatValue(truth, unit));
}

const isPlace = (title: string) => (place) => {
  const location = place.file && place.file !== place.name ? (place.displayPath ?? place.file) : "";
  return (
    title ===
    `${formatName(place)} ${location}${location && place.line > 0 ? `:${place.line}` : ""}`
  );
};

/** Gives how many figures it has compared. */
async function checkTable(viewer: Viewer, truth) {
  const rows = await viewer.page.$$eval(".rows [role=row]", (all) =>
    all
      .slice(0, 12)
      .map((row) =>
        [...row.children].map(({ title, textContent }: HTMLElement) => [title, textContent]),
      ),
  );
  const titles = await viewer.texts("[role=columnheader]");
  let count = 0;
  for (const cells of rows) {
    const [place] =
      cells.find(
        ([title, text]) => title.trim() === text.trim() && truth.rows.some(isPlace(title)),
      ) ?? [];
    if (cells.some(([title]) => title.startsWith("(smaller calls)"))) continue;
    expect(place, `a row of the command's for ${cells.join()}`).toBeDefined();
    const row = truth.rows.find(isPlace(place));
    const fields = truth.columns.filter(({ unit }) => unit);
    for (const [i, [title, text]] of cells.entries()) {
      const at = fields.findIndex((field) => field.title === titles[i]);
      const [field] = at < 0 ? [] : fields.splice(at, 1);
      if (!field || title === "") continue;
      expectFigure(
        text,
        fieldOf(row, field.key),
        field.unit,
        `${field.key} of ${place.slice(0, 60)}`,
        parseFloat(title),
      );
      count++;
    }
  }
  return count;
}

async function checkGraph(viewer: Viewer, truth, choose: Choose) {
  await viewer.page.focus(".chart");
  await viewer.press("Escape", "Escape", "ArrowDown");
  let count = 0;
  for (let node = truth.root, depth = 0; depth < 4; depth++) {
    const figures = await viewer.texts("aside .figures :is(dt, dd:not(.muted))");
    for (const [title, key] of Object.entries({
      Total: "total",
      Before: "before",
      After: "after",
    })) {
      if (!figures.includes(title)) continue;
      expectFigure(
        figures[figures.indexOf(title) + 1],
        node[key],
        truth.unit,
        `${key} of ${node.name.slice(0, 60)}`,
      );
      count++;
    }
    if (node.children.every((child) => !(child.total || child.before || child.after))) break;
    await viewer.press("ArrowDown", ...choose([[], ["ArrowRight"]] as const));
    const place = `${await viewer.text("aside h2")} ${await viewer.text("aside .path")}`;
    if (place.startsWith("(smaller calls)")) break;
    node = node.children.find(isPlace(place));
    expect(node, `a node of the command's for ${place}`).toBeDefined();
  }
  return count;
}

const filesOf = (path: string) =>
  statSync(path).isDirectory() ? readdirSync(path).map((name) => join(path, name)) : [path];

test.each([
  ["served allocations", [example("game.track.dump")], "view"],
  ["served threads", [corpus("hashlink/cpu/threads.hlprofile.dump")], "view"],
  ["a served diff", [example("game.track.dump"), example("game-after.track.dump")], "view"],
  ["an offline diff", [example("game.track.dump"), example("game-after.track.dump")], "diff"],
  ["offline runs", ["--runs", "old", "new"], "diff"],
  ["a cut page", ["large/old/0.folded"], "convert"],
  ["a cut diff", ["large/old/0.folded", "large/new/0.folded"], "diff"],
  ["a cut diff of runs", ["--runs", "large/old", "large/new"], "diff"],
])("%s", async (name, args, command) => {
  const viewer = await (command === "view" ? view(...args) : offline(command, ...args));
  expect(/smaller calls/.test(await viewer.text(".notes"))).toBe(name.includes("cut"));
  const inputs = args
    .filter((arg) => arg !== "--runs")
    .map((path) => filesOf(resolve(folder, path)));
  const preset = createPreset([], { interactive: true });
  const dice = fc.sample(fc.noBias(fc.nat(9999)), {
    seed: SEED + name.length,
    numRuns: 20 * STEPS,
  });
  const choose: Choose = (all) => all[dice.pop() % all.length];

  // The address has the flags that the page began with only once the view has changed.
  await viewer.click("Table");
  let compared = 0;
  for (let step = 0; step < STEPS; step++) {
    await wander(viewer, choose, inputs.length);
    const refusal = await viewer.text(".view [role=alert]");
    if (refusal) {
      expect(refusal).toMatch(/^This page lacks the calls/);
      await viewer.after(viewer.page.click(".crumbs button"));
      continue;
    }
    const { sides, query, by, tab } = askedBy(viewer.page.url(), inputs);
    const isDiff = sides.length === 2;
    const shape =
      tab === "table"
        ? { report: isDiff ? "diff" : "top", by: by ?? "function" }
        : {
            report: isDiff ? "diff" : "tree",
            by,
            inverted: tab === "inverted",
            ...(isDiff && { tree: tab === "flame", unchanged: true }),
          };
    const truth = await lastValueFrom(preset.run(sides, { ...query, ...shape }));
    try {
      compared += await (tab === "table"
        ? checkTable(viewer, truth)
        : checkGraph(viewer, truth, choose));
      if (tab !== "table" || !(await viewer.page.$("footer code"))) continue;
      // An offline page has dropped the folders of its inputs.
      const paths = args.filter((arg) => arg !== "--runs");
      const { total, before, after } = await viewer.command(command === "view" ? [] : paths);
      expect({ total, before, after }).toEqual({
        total: truth.total,
        before: truth.before,
        after: truth.after,
      });
    } catch (cause) {
      throw new Error(`Step ${step}, at ${new URL(viewer.page.url()).hash.slice(0, 600)}`, {
        cause,
      });
    }
  }
  expect(compared).toBeGreaterThan(2 * STEPS);
});
