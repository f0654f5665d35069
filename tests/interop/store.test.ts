import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { describe, expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { databaseOf, mock, startChdb, startCluster, USER } from "../support/clickhouse.js";
import { corpus, root, scratchFolder } from "../support/paths.js";
import {
  captureOf,
  started,
  storeAt,
  storeSuite,
  sumsAt,
  withFault,
} from "../support/store-suite.js";
import { tool } from "../support/tools.js";

const folder = scratchFolder();
const cluster = await startCluster();
const wide = join(folder, "wide.folded");
writeFileSync(wide, Array.from({ length: 100 }, (_, i) => `main;f${i} 2\n`).join(""));
const totalAt = (address: string) => profpipeJson(["top", address]).total;

describe("two shards of ClickHouse", () => {
  storeSuite(cluster.newStore, cluster.other);

  it("share the samples, and give an error and no smaller sum while one is down", async () => {
    const address = cluster.newStore();
    profpipe(["store", "add", address, wide]);
    const count = `SELECT count() FROM ${databaseOf(address)}.samples_local`;
    const [first, second] = await Promise.all([0, 1].map((node) => cluster.sql(count, node)));
    expect([Number(first) + Number(second), Math.min(first, second) > 20]).toEqual([100, true]);

    await cluster.stop(1);
    const down = {
      status: 2,
      stdout: "",
      stderr: expect.stringContaining("a shard does not answer"),
    };
    expect(profpipe(["top", address])).toMatchObject(down);
    expect(profpipe(["store", "add", address, wide, "--label", "run=2"])).toMatchObject(down);
    await cluster.start(1);
    expect(totalAt(address)).toBe(200);

    await cluster.sql(`TRUNCATE TABLE ${databaseOf(address)}.samples_local`, 1);
    expect(profpipe(["top", address]).stderr).toContain(
      `should have 100 rows of samples, but have ${first}`,
    );
  });

  it.each(["samples", "captures"])(
    "count once when the answer to an insert into %s is lost",
    async (table) => {
      const address = cluster.newStore();
      let inserts = 0;
      const proxy = await mock(databaseOf(address), async (request, response) => {
        const url = `http://127.0.0.1:${cluster.nodes[0].http}${request.url}`;
        const answer = await fetch(url, { method: "POST", body: await buffer(request) });
        if (request.url.includes(`.${table}`) && ++inserts === 1) response.destroy();
        else response.writeHead(answer.status).end(await answer.text());
      });
      await started(["store", "add", proxy, wide]);
      expect([inserts, totalAt(address)]).toEqual([2, 200]);
    },
  );

  it.each([
    [["--cluster", "fleet"], "--node HOST:PORT"],
    [["--cluster", "it's"], `no cluster "it's"`],
    [["--cluster", "mirrored", ...cluster.other], "has replicas"],
  ])("say why init %j cannot be done", (flags, message) => {
    expect(profpipe(["store", "init", cluster.newAddress(), ...flags]).stderr).toContain(message);
  });

  it("refuse to prune only some of them", async () => {
    const address = cluster.newStore();
    await storeAt(address).add(Array.from({ length: 30 }, (_, i) => captureOf(`a ${i + 1}\n`)));
    const again = ["--node", `127.0.0.1:${cluster.nodes[0].http}`];
    const { stderr } = profpipe([
      "store",
      "prune",
      address,
      "--older-than",
      "2027-01-01",
      ...again,
    ]);
    expect(stderr).toContain("Name every server");
  });
});

describe("one ClickHouse server", () => {
  it("is set up by the first adds, also by several at once, and refuses a newer layout", async () => {
    const address = cluster.newAddress();
    await Promise.all(
      [1, 2, 3, 4].map((run) => started(["store", "add", address, wide, "--label", `run=${run}`])),
    );
    expect(totalAt(address)).toBe(800);
    const view = `${databaseOf(address)}.profpipe_store`;
    await cluster.sql(`DROP TABLE ${view}`);
    await cluster.sql(`CREATE VIEW ${view} AS SELECT 2 AS version, '' AS cluster_name`);
    await expect(sumsAt(address)).rejects.toThrow("layout version 2");
  });

  it("takes TLS and a password, which no message shows", () => {
    const address = `clickhouses://127.0.0.1:${cluster.nodes[0].https}/guarded`;
    const trusting = {
      ...process.env,
      ...USER,
      NODE_EXTRA_CA_CERTS: cluster.certificate,
      PROFPIPE_DEBUG: "1",
    };
    expect(profpipe(["store", "add", address, wide], { env: trusting }).status).toBe(0);
    expect(profpipeJson(["top", address], { env: trusting }).total).toBe(200);
    const attempts = [
      [address, { CLICKHOUSE_PASSWORD: "wrong-horse" }, "the user or the password is wrong"],
      [address, { NODE_EXTRA_CA_CERTS: "" }, "NODE_EXTRA_CA_CERTS"],
      [address.replace("//", "//guarded:correct-horse@"), {}, "must not hold a password"],
      [`${address}?password=correct-horse`, {}, "must not hold a password"],
    ];
    for (const [given, env, message] of attempts) {
      const { stderr } = profpipe(["top", given], { env: { ...trusting, ...env } });
      expect([stderr.includes(message), stderr.includes("horse")], stderr).toEqual([true, false]);
    }
  });

  it("is given up after three attempts if it never answers, or stops halfway", async () => {
    for (const answer of [() => {}, (response) => response.write("{")]) {
      let requests = 0;
      const address = await mock("silent", (_, response) => (requests++, answer(response)));
      const { stderr } = await started(["top", address], { CLICKHOUSE_TIMEOUT: "1" }).catch(
        (error) => error,
      );
      expect([requests, stderr]).toEqual([3, expect.stringContaining("no answer within 1 s")]);
    }
  });
});

describe("today's ClickHouse, as chdb", async () => {
  const { port, newAddress } = await startChdb();
  const node = ["--node", `127.0.0.1:${port}`];
  storeSuite(() => {
    const address = newAddress();
    expect(profpipe(["store", "init", address, "--cluster", "fleet", ...node]).stderr).toContain(
      "is ready",
    );
    return address;
  }, node);

  it("takes the tables of a single server too", () => {
    const address = newAddress();
    profpipe(["store", "add", address, wide]);
    expect(totalAt(address)).toBe(200);
  });
});

it("gives DuckDB the sums of top, with the SQL in the manual", () => {
  const [, sql] = /```sql\n([^]*?)```/.exec(
    readFileSync(join(root, "docs/reference/store.md"), "utf8"),
  );
  const store = join(folder, "builds");
  const files = ["v8/tsc.cpuprofile.gz", "luau/cpu/mixed.out", "luau/cpu/recursion.out"].map(
    corpus,
  );
  for (const file of files) profpipe(["store", "add", store, file, "--label", "branch=main"]);
  profpipe(["store", "add", store, files[1], "--label", "branch=other"]);
  // These leave every capture twice, and samples of none.
  withFault(["store", "compact", store], 9);
  withFault(["store", "add", store, corpus("luau/cpu/gc.out"), "--label", "branch=main"], 7);

  const expected = {};
  for (const { name, self } of profpipeJson(["top", ...files, "--internal", "--metric", "time"])
    .rows) {
    if (self > 0) expected[name] = (expected[name] ?? 0) + self;
  }
  const rows = JSON.parse(execFileSync(tool("duckdb"), ["-json", "-c", sql], { cwd: folder }));
  expect(Object.fromEntries(rows.map(({ name, self }) => [name, self]))).toEqual(expected);
});
