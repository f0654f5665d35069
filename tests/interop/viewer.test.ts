// The main work in each view, in both browsers.
import { join } from "node:path";
import { formatValue } from "@profpipe/core";
import { beforeAll, describe, expect, test } from "vitest";
import { profpipeJson } from "../support/cli.js";
import { corpus, root, scratchFolder } from "../support/paths.js";
import { writeCaptures } from "../support/viewer-captures.js";
import { BROWSERS, useViewer } from "../support/viewer.js";

const folder = scratchFolder();
beforeAll(() => writeCaptures(folder));
const json = (...args) => profpipeJson(args, { cwd: folder });
const first = (rows, key, count = 10) => rows.slice(0, count).map((row) => row[key]);
const dumps = ["before", "after", "after2"].map((name) => corpus(`luau/heap/leak-${name}.json.gz`));

describe.each(BROWSERS)("in %s", (browser) => {
  const { view, offline, visit } = useViewer(folder, browser);

  test("the mouse reads and zooms the graph, and Back and a reload keep the view", async () => {
    const viewer = await offline("convert", "game.pb.gz");
    expect(await viewer.hover(2, 0.3)).toBe("update game.lua Total 60 B 60.0% Self 0 0.0%");
    expect(await viewer.hover(3, 0.7)).toMatch(/^physics .* Total 15 B/);
    await viewer.clickFrame(2, 0.3, { count: 2 });
    expect(await viewer.hover(3, 0.8)).toMatch(/^physics .* Total 50 B/);
    await viewer.after(viewer.page.reload());
    expect(await viewer.hover(3, 0.9)).toMatch(/^think/);
    expect(await viewer.text("aside h2")).toBe("update");
    // One step undoes the whole double click.
    await viewer.after(viewer.page.evaluate(() => history.back()));
    expect(await viewer.hover(2, 0.8)).toMatch(/^render/);
  });

  test("the keyboard reaches, zooms and filters frames", async () => {
    const viewer = await view("game.pb.gz");
    await viewer.tabTo(".chart");
    await viewer.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight");
    await viewer.chooses("render");
    await viewer.press("Enter");
    expect(await viewer.hover(3, 0.3)).toMatch(/^physics .* Total 15 B/);
    await viewer.press("Backspace", "ArrowLeft", "ArrowDown", "ArrowRight");
    await viewer.chooses("think");
    await viewer.press("m", "ArrowDown", "Enter");
    expect(await viewer.texts(".crumbs span")).toEqual(["Focus: think"]);
    expect(await viewer.text(".view .summary")).toContain("10 B");
    expect((await viewer.command()).total).toBe(10);
  });

  test("a function has its callers, and its source stays text", async () => {
    const viewer = await view("game.pb.gz");
    await viewer.click("Inverted");
    await viewer.clickFrame(1, 0.3);
    expect(await viewer.texts('[aria-label="Called by"] li')).toEqual([
      "50 B 76.9% update game.lua",
      "15 B 23.1% render game.lua",
    ]);
    await viewer.click("Source");
    expect(await viewer.text(".source .costliest")).toBe("60 B 60 B ▸ 3 return table.create(45)");
    expect(await viewer.text(".source")).toContain("</script><img src=x onerror=alert(1)>");
    expect(await viewer.page.$("img")).toBe(null);
  });

  test.each([
    ["served", (file) => view(file)],
    ["offline", (file) => offline("convert", file)],
  ])(
    "the %s table and callers of the compiler's profile are the command line's",
    async (_, open) => {
      const file = corpus("v8/tsc.cpuprofile.gz");
      const viewer = await open(file);
      await viewer.click("Table");
      const { rows } = json("top", file);
      expect(await viewer.column("self")).toEqual(first(rows, "self"));
      expect(await viewer.column("total")).toEqual(first(rows, "total"));

      await viewer.search("^checkExpression$");
      await viewer.press("Enter");
      const callers = json("callers", file, "^checkExpression$").rows.filter(
        ({ role }) => role === "caller",
      );
      const shown = await viewer.texts('[aria-label="Called by"] .number');
      expect(shown.slice(0, 10).map((text) => text.replace(/ \S+%$/, ""))).toEqual(
        first(callers, "total").map((total) => formatValue(total, "nanoseconds")),
      );
    },
  );

  test("dragging on a strip, or a spike, chooses the time for every view", async () => {
    const file = join(root, "tests/pipeline/fixtures/hashlink/slow-frame.hlprofile.dump.gz");
    const viewer = await view(file);
    const { mouse } = viewer.page;
    const { total, spikes } = json("timeline", file);
    expect(await viewer.page.$$(".spike")).toHaveLength(spikes.length);
    await mouse.move(...(await viewer.pointAt(0, 0.05, ".track")));
    await mouse.down();
    await mouse.move(...(await viewer.pointAt(0, 0.25, ".track")), { steps: 3 });
    await viewer.after(mouse.up());
    await viewer.click("Table");
    const part = await viewer.command();
    expect(part.total / total).toBeCloseTo(0.2, 1);
    expect(await viewer.column("self")).toEqual(first(part.rows, "self"));

    await viewer.click("Time order");
    await viewer.tabTo(".spike");
    await viewer.press("Enter");
    await viewer.tabTo(".chart");
    await viewer.press("ArrowDown");
    expect(await viewer.text("aside .figures")).toMatch(/Begins at .* Lasts/);
    await viewer.click("Table");
    expect(spikes[0].causes[0].path).toContain((await viewer.names())[0]);
  });

  test("dropped heaps give the leak, its path and what it retains", async () => {
    const viewer = await view();
    await viewer.drop(...dumps.toReversed());
    const { rows } = json("leaks", ...dumps);
    expect(await viewer.column("growth")).toEqual(first(rows, "bytes"));
    expect(await viewer.text("aside h2")).toBe("Game.Heartbeat.connections");
    const path = await viewer.texts('[aria-label="Path from a root"] .name');
    expect(path.slice(-2).join("")).toMatch(/Heartbeat.*connections/);

    await viewer.click("What it retains");
    const below = json("retained", dumps[2], "--under", rows[0].id).rows;
    expect(await viewer.column("retained")).toEqual(first(below, "retained"));
    await viewer.after(viewer.page.reload());
    expect(await viewer.column("id")).toEqual(first(below, "id"));
  });

  test("a diff has growth in colour and noise in grey", async () => {
    const viewer = await offline("diff", "--runs", "old", "new");
    const tint = async (name, across) => {
      expect(await viewer.hover(2, across)).toMatch(new RegExp(`^${name}`));
      const [[red, , blue]] = await viewer.pixels(2, across);
      return Math.abs(red - blue) < 10 ? "grey" : red > blue ? "red" : "blue";
    };
    expect(await tint("jittery", 0.3)).toBe("grey");
    expect(await viewer.text(".tooltip")).toContain("only noise");
    expect(await tint("slower", 0.7)).toBe("red");
    expect(await tint("faster", 0.95)).toBe("blue");

    await viewer.click("Table");
    const { rows } = await viewer.command();
    expect(await viewer.column("change", 3)).toEqual([2000, -1000, 100]);
    const noise = await viewer.column("noise", 3);
    noise.forEach((each, i) => expect(each).toBeCloseTo(rows[i].noise, 6));

    const pasted = await visit(viewer.page.url());
    expect((await pasted.names()).slice(0, 3)).toEqual(["slower", "faster", "jittery"]);
  });
});
