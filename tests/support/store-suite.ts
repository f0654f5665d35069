// What every back end of a store has to do.
import { execFile } from "node:child_process";
import { utimesSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { pathToFileURL } from "node:url";
import { read } from "@profpipe/core";
import { foldedImporter } from "@profpipe/importer-folded";
import { folderStore } from "@profpipe/store";
import { clickhouseStore } from "@profpipe/store-clickhouse";
import { weightsOf } from "@profpipe/testing";
import { expect, it, onTestFinished } from "vitest";
import { bin, profpipe, profpipeJson } from "./cli.js";
import { root, scratchFolder, writerIn } from "./paths.js";

export function storeAt(address: string) {
  const isFolder = address.startsWith("store:");
  const store = isFolder ? folderStore(address.slice(6)) : clickhouseStore(address);
  onTestFinished(() => store.close());
  return store;
}

/** A capture of these folded stacks. */
export const captureOf = (text: string, labels = {}, time = "2026-03-01T12:00Z") => ({
  events: read({ name: "in.folded", data: new TextEncoder().encode(text) }, foldedImporter()),
  labels,
  time: new Date(time),
});

export const sumsAt = (address: string, selection = {}) =>
  weightsOf(storeAt(address).read(selection, { labels: [] }));

/** Runs a command that meets a fault at its nth write or request. */
export function withFault(args: string[], at: number, fault = "kill") {
  const preload = pathToFileURL(join(root, "tests/support/fault-at.js"));
  const env = {
    ...process.env,
    NODE_OPTIONS: `--import ${preload}`,
    FAULT_AT: `${at}`,
    FAULT: fault,
  };
  return profpipe(args, { env });
}

export const started = (args: string[], env = {}) =>
  promisify(execFile)(process.execPath, [bin, ...args], { env: { ...process.env, ...env } });

/** @param pruneFlags - What `prune` needs beside the age. */
export function storeSuite(newStore: () => string, pruneFlags: string[] = []) {
  const folder = scratchFolder();
  const file = writerIn(folder);
  const one = file("one.folded", "main;parse 3\nmain;render 5\n");
  const two = file("two.folded", "main;parse 40\nmain;gc 2\n");

  it("takes run-10 for later than run-9 of the same time", async () => {
    const address = newStore();
    const time = new Date("2026-03-01T12:00Z");
    const runs = [9, 10, 2].map((run) => file(`run-${run}.folded`, `a ${run}\n`));
    await storeAt(address).add(runs.map((run) => ({ events: read(run, foldedImporter()), time })));
    expect(profpipeJson(["top", `${address}?last=1`]).total).toBe(10);
  });

  it("selects by labels, time, id and recency", async () => {
    const address = newStore();
    await storeAt(address).add([
      captureOf("a 1\n", { service: "api", host: "x" }, "2026-03-01T23:59:59.999Z"),
      captureOf("a 10\n", { service: "api", host: "y" }, "2026-03-02T00:00Z"),
      captureOf("a 100\n", { service: "apis", host: "z" }, "2026-03-02T08:00Z"),
      captureOf("a 1000\n", {}, new Date(Date.now() - 3_600_000).toISOString()),
    ]);
    const { rows } = profpipeJson(["store", "list", address]);
    expect(rows[1]).toMatchObject({ time: "2026-03-02T00:00:00.000Z", labels: { host: "y" } });
    const totals = {
      "service=api": 11,
      "host=x&host=z&service=apis": 100,
      "until=2026-03-02": 1,
      "since=2026-03-02&until=2026-03-02T10:00+01:00": 110,
      "since=2h": 1000,
      "last=2": 1100,
      "last=1&service=api": 10,
      [`capture=${rows[2].id}`]: 100,
    };
    for (const [query, total] of Object.entries(totals)) {
      expect(profpipeJson(["top", `${address}?${query}`]).total, query).toBe(total);
    }
    const byHost = profpipeJson(["top", address, "--by", "host", "--where", "service=api"]).rows;
    expect(byHost).toMatchObject([
      { name: "y", self: 10 },
      { name: "x", self: 1 },
    ]);

    const { status, stderr } = profpipe(["top", `${address}?service=web`]);
    expect(status).toBe(2);
    expect(stderr).toMatch(/no capture matches[^]*host \(z, y, x\), service \(apis, api\)/);
  });

  it("keeps fractions to the last bit, and any text as text", async () => {
    const address = newStore();
    const texts = [
      "it's",
      'a"b\\',
      "'); DROP TABLE samples; --",
      "../../x",
      "100%&=?#",
      "日本😀",
      "a\0\nb",
      "a+b c",
      "",
      "__proto__",
    ];
    const values = [
      0.1 + 0.2,
      1 / 3,
      1e-7 / 7,
      123456789.12345679,
      2 ** 53 - 1,
      5e-5 / 3,
      7,
      8,
      9,
      10,
    ];
    const names = texts.map((text, i) => `f${i} ${text.replace(/[\0\n;]/g, "")}x`);
    await storeAt(address).add(
      texts.map((text, i) =>
        captureOf(`${names[i]} ${values[i].toFixed(30)}\n`, { [text || "k"]: text }),
      ),
    );
    for (const [i, text] of texts.entries()) {
      expect(await sumsAt(address, { labels: { [text || "k"]: text } })).toEqual({
        [names[i]]: values[i],
      });
    }
    const query = "100%25%26%3D?#=100%25%26=?#";
    expect(profpipeJson(["top", `${address}?${query}`]).total).toBe(values[4]);
  });

  it("counts a file once however it is named, and each run with equal figures", async () => {
    const address = newStore();
    const add = (args: string[], cwd = root) =>
      profpipe(["store", "add", address, ...args], { cwd }).stderr;
    const runs = [1, 2, 3, 4, 5].map((run) => file(`run${run}.folded`, "main;parse 3\n"));
    for (const run of runs) utimesSync(run, 1000, 1000);
    expect(add(runs)).toContain("Added 5 captures");
    expect(add([runs[0], "run2.folded"], folder)).toMatch(/Added 0 .* 2 were there already/);
    file("run1.folded", "main;parse 3\n");
    expect(add([runs[0]])).toContain("Added 1 capture");
    expect(add([runs[0], "--label", "run=2"])).toContain("Added 1 capture");
    expect(await sumsAt(address)).toEqual({ "main;parse": 21 });
  });

  it("keeps a revert as the newest capture", async () => {
    const address = newStore();
    const runs = [
      [one, "--time", "2020-03-01"],
      [two, "--time", "2020-03-02"],
      [one, "--time", "2020-03-01"],
      [one],
    ];
    for (const args of runs) profpipe(["store", "add", address, ...args]);
    expect(await storeAt(address).list()).toHaveLength(3);
    const reverted = { "main;parse": 3, "main;render": 5 };
    expect(await sumsAt(address, { last: 1 })).toEqual(reverted);
    profpipe(["store", "prune", address, "--older-than", "7d", ...pruneFlags]);
    expect(await sumsAt(address)).toEqual(reverted);
  });

  it("has exact totals after eight writers at once, who overlap", async () => {
    const address = newStore();
    const writers = Array.from({ length: 8 }, (_, i) =>
      started([
        "store",
        "add",
        address,
        one,
        file(`own${i}.folded`, `main;parse ${100 * 2 ** i}\n`),
      ]),
    );
    await Promise.all(writers);
    expect(await sumsAt(address)).toEqual({ "main;parse": 25_503, "main;render": 5 });
  });

  it("has all of a capture or none, wherever its writer is killed", async () => {
    const address = newStore();
    profpipe(["store", "add", address, one]);
    let at = 1;
    for (; withFault(["store", "add", address, two], at).status !== 0; at++) {
      expect(await sumsAt(address)).toEqual({ "main;parse": 3, "main;render": 5 });
    }
    expect(at).toBeGreaterThan(5);
    expect(await sumsAt(address)).toEqual({ "main;parse": 43, "main;render": 5, "main;gc": 2 });
  });

  it("prunes whole days, and keeps the stacks of the others", async () => {
    const address = newStore();
    const days = ["2026-03-01T12:00Z", "2026-03-02T01:00Z", "2026-03-03T12:00Z"];
    await storeAt(address).add(days.map((time, i) => captureOf(`main;a ${10 ** i}\n`, {}, time)));
    const { stderr } = profpipe([
      "store",
      "prune",
      address,
      "--older-than",
      "2026-03-02T12:00Z",
      ...pruneFlags,
    ]);
    expect(stderr).toBe("Deleted the captures of 2026-03-01.\n");
    expect(await sumsAt(address)).toEqual({ "main;a": 110 });
  });

  it("copies to and from a folder, with ids, labels and times", async () => {
    const [address, first, last] = [
      newStore(),
      ...["a", "b"].map((name) => `store:${join(folder, name)}`),
    ];
    await storeAt(first).add([
      captureOf("a;b 1.5\n", { k: "v" }),
      captureOf("a;c 2\n", {}, "2026-04-01"),
    ]);
    for (const pair of [
      [address, first],
      [address, first],
      [last, address],
    ]) {
      expect(profpipe(["store", "add", ...pair]).status).toBe(0);
    }
    expect(await storeAt(last).list()).toEqual(await storeAt(first).list());
    expect(await sumsAt(last)).toEqual({ "a;b": 1.5, "a;c": 2 });
  });

  it("reads more captures and stacks than one statement holds", async () => {
    const address = newStore();
    const wide = Array.from({ length: 12_000 }, (_, i) => `main;f${i} 1\n`).join("");
    const small = Array.from({ length: 2100 }, (_, i) => captureOf(`main;f0 ${i + 1}\n`));
    await storeAt(address).add([captureOf(wide), ...small]);
    const sums = await sumsAt(address);
    expect([Object.keys(sums).length, sums["main;f0"]]).toEqual([12_000, 1 + (2100 * 2101) / 2]);
  });
}
