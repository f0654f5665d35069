import { closeSync, cpSync, mkdirSync, openSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { read } from "@profpipe/core";
import { foldedImporter } from "@profpipe/importer-folded";
import { folderSource, folderStore } from "@profpipe/store";
import { createPreset } from "@profpipe/preset";
import { lastValueFrom } from "rxjs";
import { expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder, writerIn } from "../support/paths.js";
import { foldersIn, frozenStore } from "../support/store-files.js";
import { captureOf } from "../support/store-suite.js";

const folder = scratchFolder();
const newFolder = foldersIn(folder);
const TEXT = "main;parse 1000\n";
const one = writerIn(folder)("one.folded", TEXT);

/** How many captures were new. */
const add = (store: string, args: string[], options = {}) =>
  Number(/Added (\d+)/.exec(profpipe(["store", "add", store, ...args], options).stderr)[1]);

it("knows a file again through a link, and as standard input", () => {
  const store = newFolder();
  symlinkSync(one, join(folder, "latest.folded"));
  const file = openSync(one, "r");
  const added = [
    add(store, [one]),
    add(store, [join(folder, "latest.folded")]),
    add(store, ["-"], { stdio: [file, "pipe", "pipe"] }),
  ];
  closeSync(file);
  expect(added).toEqual([1, 0, 0]);
});

it("knows a file that was downloaded again by its time", () => {
  const store = newFolder();
  const fetched = () => writerIn(folder)("artifact.folded", TEXT);
  const times = ["2026-03-01", "2026-03-01", "2026-03-02"];
  expect(times.map((time) => add(store, [fetched(), "--time", time]))).toEqual([1, 0, 1]);
});

it("takes each pipe for a new run, unless its time was given before", () => {
  const store = newFolder();
  const flags = [[], [], ["--time", "2026-03-01"], ["--time", "2026-03-01"]];
  expect(flags.map((each) => add(store, ["-", ...each], { input: TEXT }))).toEqual([1, 1, 1, 0]);
});

it("has the same rule for a program", async () => {
  const store = folderStore(newFolder());
  const added: boolean[] = [];
  const file = () => ({ events: read(one, foldedImporter()) });
  const untimed = () => ({ events: captureOf(TEXT).events });
  for (const capture of [
    file,
    file,
    untimed,
    untimed,
    () => captureOf(TEXT),
    () => captureOf(TEXT),
  ]) {
    await store.add([capture()], { onStored: (_, isNew) => added.push(isNew) });
  }
  expect(added).toEqual([true, false, true, true, true, false]);
});

it("knows a file that layout 1 stored, also after compacting, but not a later or other run", () => {
  const [store, work] = [newFolder(frozenStore(1)), newFolder()];
  // The frozen store has it under this name, at midnight of 2026-12-02.
  const name = "zig/fixtures/edges.report.txt";
  const [same, other] = [join(work, name), join(work, "other/edges.report.txt")];
  const written = (path: string, day: string) => utimesSync(path, new Date(day), new Date(day));
  for (const path of [same, other]) {
    cpSync(join(root, "packages/importers", name), path);
    written(path, "2026-12-01");
  }
  const addZig = (...args: string[]) => add(store, [...args, "--label", "kind=zig"]);
  expect([addZig(same), addZig(same, "--time", "2026-12-02")]).toEqual([0, 0]);
  profpipe(["store", "compact", store]);
  expect([addZig(same), addZig(other), addZig(same, "--time", "2026-12-05")]).toEqual([0, 1, 1]);
  written(same, "2026-12-03");
  expect(addZig(same)).toBe(1);
});

it("keeps no path of a home folder", () => {
  const [store, home] = [newFolder(), newFolder()];
  const [inside, outside] = ["app/runs/1.folded", "client/2.folded"].map((name) =>
    join(home, name),
  );
  mkdirSync(home);
  for (const path of [inside, outside]) cpSync(one, path);
  add(store, [inside, outside], { cwd: join(home, "app"), env: { ...process.env, HOME: home } });
  expect(profpipeJson(["store", "list", store]).rows.map(({ name }) => name)).toEqual([
    "2.folded",
    "runs/1.folded",
  ]);
});

it("counts a capture once that is selected twice, but on both sides of a comparison", async () => {
  const store = newFolder();
  add(store, [one, "--label", "branch=main"]);
  add(store, [one, "--label", "branch=other"]);
  const [all, main] = [`store:${store}`, `store:${store}?branch=main`];
  for (const inputs of [
    [all, main],
    [main, all],
    [all, all],
    [all, `${store}/.`],
  ]) {
    const { stdout, stderr } = profpipe(["top", ...inputs, "--json"]);
    expect([JSON.parse(stdout).total, stderr]).toEqual([2000, ""]);
  }
  expect(profpipeJson(["diff", main, all]).rows[0]).toMatchObject({ name: "parse", delta: 1000 });
  const viewed = profpipe(["view", "--no-open", all, main, one], { timeout: 60_000 });
  expect([viewed.status, viewed.stderr]).toEqual([2, expect.stringContaining("twice")]);
  const preset = createPreset([folderSource()], { interactive: true });
  expect(await lastValueFrom(preset.run([all, main], { report: "top" }))).toMatchObject({
    total: 2000,
  });
  expect(profpipe(["check", main, main, "--baseline", main]).status).toBe(0);
});
