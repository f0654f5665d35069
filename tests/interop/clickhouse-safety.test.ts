// What a store in ClickHouse does about other people's tables, lost rows and the user's profile.
import { buffer } from "node:stream/consumers";
import { describe, expect, it, onTestFinished } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { databaseOf, mock, startChdb, startCluster } from "../support/clickhouse.js";
import { scratchFolder, writerIn } from "../support/paths.js";
import { started, withFault } from "../support/store-suite.js";

const BREAKING = { max_result_rows: 1, result_overflow_mode: "break", max_block_size: 1 };
const GROUPING = { max_rows_to_group_by: 1, group_by_overflow_mode: "any", max_block_size: 1 };
// A session of chdb cannot leave the mode `readonly`, so that test has one of its own.
const [old, limited, today, locked] = await Promise.all([
  startCluster({
    profiles: {
      breaking: BREAKING,
      grouping: GROUPING,
      reader: { readonly: 1 },
      setting_reader: { readonly: 2, ...BREAKING },
      breaking_reader: { readonly: 1, ...BREAKING },
      roomy_reader: {
        readonly: 1,
        ...BREAKING,
        max_result_rows: 1000,
        sort_overflow_mode: "break",
      },
      grouping_reader: { readonly: 1, ...GROUPING },
    },
  }),
  startCluster({ config: { max_partition_size_to_drop: 1 } }),
  startChdb(),
  startChdb(),
]);

const folder = scratchFolder();
const file = writerIn(folder);
const DAYS = ["2026-03-01", "2026-03-02", "2026-03-03"];
const files = DAYS.map((day, i) => file(`${day}.folded`, `main;a ${10 ** i}\nmain;b${i} 1000\n`));
const TOTAL = 3111;
const TABLES = ["captures", "samples", "stacks", "frames"];

const add = (address: string, i = 0) =>
  profpipe(["store", "add", address, files[i], "--time", DAYS[i]]);
const pruning = (address: string) => ["store", "prune", address, "--older-than", DAYS[2]];
const totalAt = (address: string) => profpipeJson(["top", address]).total;
const as = (user: string, address: string) => address.replace("//", `//${user}@`);
const failure = (text: string) => ({
  status: 2,
  stdout: "",
  stderr: expect.stringContaining(text),
});

const backup = `store:${folder}/backup`;
for (const i of DAYS.keys()) add(backup, i);

function filled(address: string) {
  expect(profpipe(["store", "add", address, backup])).toMatchObject({ status: 0 });
  return address;
}

/** Passes requests on to a server, unless `answer` gives true for one. */
function proxy(address: string, answer) {
  return mock(databaseOf(address), async (request, response) => {
    const body = await buffer(request);
    if (answer(String(body), response, new URL(request.url, "http://host").searchParams)) return;
    const url = `http://127.0.0.1:${new URL(address).port}${request.url}`;
    const passed = await fetch(url, { method: "POST", body, headers: { connection: "close" } });
    response.writeHead(passed.status).end(await passed.text());
  });
}

const errorOf = (args: string[], env = {}) =>
  started(args, env).then(
    () => "no error",
    ({ stderr }) => stderr,
  );

describe.each([
  ["ClickHouse 18.16", old],
  ["today's ClickHouse", today],
])("%s", (_, { newAddress, sql }) => {
  const words = async (query: string) => (await sql(`${query} FORMAT TSV`)).split(/\s+/).sort();
  const tablesOf = (address: string) => words(`SHOW TABLES FROM ${databaseOf(address)}`);
  const daysIn = (address: string, table: string) =>
    words(`SELECT DISTINCT day FROM ${databaseOf(address)}.${table}`);

  async function withTable(table: string, columns = "day Date, load UInt64") {
    const address = newAddress();
    const name = `${databaseOf(address)}.${table}`;
    await sql(`CREATE DATABASE ${databaseOf(address)}`);
    await sql(
      `CREATE TABLE ${name} (${columns}) ENGINE = MergeTree PARTITION BY day ORDER BY load`,
    );
    await sql(`INSERT INTO ${name} (day) SELECT toDate('${DAYS[0]}')`);
    return address;
  }
  const OUR_COLUMNS =
    "day Date, load UInt64, section Int32, kind String, labels String, metric String, stack UInt64, ordinal Int32, value Float64";

  it.each([
    ["samples", undefined],
    ["frames", undefined],
    ["profpipe_store", undefined],
    ["samples", OUR_COLUMNS],
  ])("leaves a database with the user's own %s as it is (%#)", async (table, columns) => {
    const address = await withTable(table, columns);
    expect(add(address)).toMatchObject(failure(`a table "${table}" that is not this store's`));
    expect(profpipe(pruning(address)).status).toBe(2);
    expect([await tablesOf(address), await daysIn(address, table)]).toEqual([[table], [DAYS[0]]]);
  });

  it("shares a database with tables of other names", async () => {
    const address = filled(await withTable("orders"));
    expect(profpipe(pruning(address)).status).toBe(0);
    expect([totalAt(address), await daysIn(address, "orders")]).toEqual([1100, [DAYS[0]]]);
  });

  it.each(["day Date, load UInt64", `${OUR_COLUMNS}, note String`])(
    "keeps the user's samples in a database that was marked wrongly (%#)",
    async (columns) => {
      const [address, store] = [await withTable("samples", columns), filled(newAddress())];
      const [to, from] = [address, store].map(databaseOf);
      for (const table of ["frames", "stacks", "captures"]) {
        await sql(`CREATE TABLE ${to}.${table} AS ${from}.${table}`);
      }
      await sql(`CREATE VIEW ${to}.profpipe_store AS SELECT 1 AS version, '' AS cluster_name`);
      expect(profpipe(pruning(address))).toMatchObject(failure('"samples"'));
      expect(add(address, 1)).toMatchObject(failure('"samples"'));
      expect(await daysIn(address, "samples")).toEqual([DAYS[0]]);
    },
  );

  it.each(["samples", "stacks", "frames"])(
    "is mended by adding again after losing %s",
    async (table) => {
      const address = filled(newAddress());
      await sql(`ALTER TABLE ${databaseOf(address)}.${table} DROP PARTITION '${DAYS[1]}'`);
      expect(profpipe(["top", address])).toMatchObject(failure(`rows of ${table}`));
      expect(add(address, 0).stderr).toContain("there already");
      expect(add(address, 1).stderr).not.toContain("there already");
      expect(totalAt(address)).toBe(TOTAL);
    },
  );

  it("reads the whole load of a capture, whichever has the lowest number", async () => {
    const address = filled(newAddress());
    const captures = `${databaseOf(address)}.captures`;
    await sql(
      `INSERT INTO ${captures} SELECT day, capture, 1, time + 1, name, labels, row_count, sections FROM ${captures}`,
    );
    expect([totalAt(address), totalAt(`${address}?last=1`)]).toEqual([TOTAL, 1100]);
  });

  it("is mended by adding again after losing a table", async () => {
    const address = filled(newAddress());
    await sql(`DROP TABLE ${databaseOf(address)}.samples`);
    expect(totalAt(filled(address))).toBe(TOTAL);
  });

  it("says what a failed prune deleted, and finishes the next time", async () => {
    const address = filled(newAddress());
    const failing = await proxy(
      address,
      (query, response) =>
        query.includes(`samples DROP PARTITION '${DAYS[1]}'`) &&
        response.writeHead(500).end("Code: 243. DB::Exception: No space. (NOT_ENOUGH_SPACE)"),
    );
    expect(await errorOf(pruning(failing))).toMatch(
      /No space[^]*captures of 2026-03-01, 2026-03-02; samples of 2026-03-01\. Prune again/,
    );
    expect(totalAt(address)).toBe(1100);
    expect(profpipe(pruning(address)).stderr).toMatch(/2026-03-01.*2026-03-02/);
    for (const table of TABLES) expect(await daysIn(address, table)).toEqual([DAYS[2]]);
  });
});

it("finishes a first add, wherever it was killed", () => {
  for (let at = 1; ; at++) {
    const address = old.newAddress();
    if (withFault(["store", "add", address, files[0]], at).status === 0) break;
    expect(add(address).status, `at ${at}`).toBe(0);
  }
}, 300_000);

describe("a cluster", () => {
  it("is not made on any server if one has a table of the user's", async () => {
    const address = old.newAddress();
    const database = databaseOf(address);
    await old.sql(`CREATE DATABASE ${database}`, 1);
    await old.sql(`CREATE TABLE ${database}.samples_local (day Date) ENGINE = Log`, 1);
    // Without --node, the first server asks the others.
    for (const nodes of [old.other, []]) {
      const init = profpipe(["store", "init", address, "--cluster", "fleet", ...nodes]);
      expect(init).toMatchObject(failure('"samples_local"'));
    }
    const tables = `SELECT name FROM system.tables WHERE database = '${database}'`;
    expect([await old.sql(tables, 0), await old.sql(tables, 1)]).toEqual(["", "samples_local"]);
  });

  it("takes no write and passes no check once it has replicas, but can be read and copied", async () => {
    const address = filled(old.newStore());
    const view = `${databaseOf(address)}.profpipe_store`;
    await old.sql(`DROP TABLE ${view}`);
    await old.sql(`CREATE VIEW ${view} AS SELECT 1 AS version, 'mirrored' AS cluster_name`);
    const results = [
      profpipe(["check", address, "--max", "1e9"]),
      add(address),
      profpipe(pruning(address)),
    ];
    for (const result of results) expect(result).toMatchObject(failure("has replicas"));
    const copy = old.newAddress();
    expect(profpipe(["store", "add", copy, address]).status).toBe(0);
    expect([totalAt(address), totalAt(copy)]).toEqual([TOTAL, TOTAL]);
  });
});

// Such engines need ClickHouse Keeper, so a proxy answers for the server.
it.each(["Replicated", "Shared"])(
  "makes no store in a database of the engine %s",
  async (engine) => {
    const address = await proxy(
      old.newAddress(),
      (query, response) =>
        query.includes("system.databases") && response.end(`{"result":["${engine}"]}\n`),
    );
    expect(await errorOf(["store", "add", address, files[0]])).toContain("has replicas");
    expect(await old.sql("SHOW DATABASES")).not.toContain(databaseOf(address));
  },
);

describe("a profile on ClickHouse 18.16", () => {
  const stores = [filled(old.newAddress()), filled(old.newStore())];

  it.each(["breaking", "setting_reader", "reader", "roomy_reader"])(
    "gives %s all captures",
    (user) => {
      for (const address of stores) expect(totalAt(as(user, address))).toBe(TOTAL);
    },
  );

  it.each([
    ["grouping", "Limit for rows to GROUP BY exceeded"],
    ["breaking_reader", "of 3 captures"],
    ["grouping_reader", "group_by_overflow_mode"],
  ])("gives %s an error, and no part", (user, message) => {
    expect(profpipe(["top", as(user, stores[0])])).toMatchObject(failure(message));
  });

  it("lets a reader neither add nor prune", () => {
    const address = as("reader", stores[0]);
    expect(profpipe(["store", "add", address, files[0], "--label", "a=b"])).toMatchObject(
      failure("readonly"),
    );
    expect(profpipe(pruning(address))).toMatchObject(failure("readonly"));
  });
});

describe("a profile on today's ClickHouse", () => {
  async function useProfile(settings: Record<string, string | number>) {
    for (const [name, value] of Object.entries(settings)) {
      await today.sql(`SET ${name} = '${value}'`);
      onTestFinished(async () => void (await today.sql(`SET ${name} = DEFAULT`)));
    }
  }

  it.each([
    BREAKING,
    { limit: 1 },
    { offset: 1 },
    { additional_result_filter: "0" },
    { use_query_cache: 1, query_cache_system_table_handling: "save" },
    { output_format_json_array_of_rows: 1, output_format_json_quote_64bit_floats: 1, extremes: 1 },
    { aggregate_functions_null_for_empty: 1, empty_result_for_aggregation_by_empty_set: 1 },
    { data_type_default_nullable: 1, async_insert: 1, wait_for_async_insert: 0 },
  ])("changes no total with %j", async (settings) => {
    await useProfile(settings);
    const address = today.newAddress();
    add(address);
    expect(totalAt(address)).toBe(1001);
    expect(totalAt(filled(address))).toBe(TOTAL);
  });

  it("prunes a day that is over max_partition_size_to_drop", async () => {
    await useProfile({ max_partition_size_to_drop: 1 });
    const address = filled(today.newAddress());
    expect(profpipe(pruning(address)).status).toBe(0);
    expect(await today.sql(`SELECT count() FROM ${databaseOf(address)}.samples FORMAT TSV`)).toBe(
      "2",
    );
  });

  it("has the server stop a query when we do", async () => {
    let sent;
    const address = await proxy(filled(today.newAddress()), (query, _, parameters) => {
      if (query.includes(".samples")) sent = Object.fromEntries(parameters);
    });
    await started(["top", address], { CLICKHOUSE_TIMEOUT: "77" });
    expect(sent).toMatchObject({
      max_execution_time: "77",
      timeout_overflow_mode: "throw",
      cancel_http_readonly_queries_on_client_close: "1",
      readonly: "2",
    });
  });

  it("gives all captures with readonly", async () => {
    const address = filled(locked.newAddress());
    await locked.sql("SET readonly = 1");
    expect(totalAt(address)).toBe(TOTAL);
  });
});

describe("ClickHouse 18.16 with a limit on drops", () => {
  const { newAddress, sql } = limited;

  it("prunes a day that is over max_partition_size_to_drop", async () => {
    const address = filled(newAddress());
    expect(profpipe(pruning(address))).toMatchObject({ status: 0 });
    for (const table of TABLES) {
      expect(await sql(`SELECT DISTINCT day FROM ${databaseOf(address)}.${table}`)).toBe(DAYS[2]);
    }
    expect(totalAt(address)).toBe(1100);
  });
});

describe("the server's reason", () => {
  const reason = `Not done (SOME_CAUSE).\n${"Because of this. ".repeat(40)}\nFor correct-horse: the end`;
  const exception = `Code: 241. DB::Exception: ${reason}`;
  const store = filled(old.newAddress());

  it.each([
    ["as the answer", 500, exception],
    ["after a part of a row", 200, `{"part":0,"sec${exception}`],
    ["as a row", 200, `{"part":0}\n${JSON.stringify({ exception })}\n`],
    [
      "between marks",
      200,
      `{"part":0}\n\r\n__exception__\r\nabc\r\n${exception}\n9 abc\r\n__exception__\r\n`,
    ],
  ])("is shown whole and without the password, %s", async (_, status, body) => {
    const address = await proxy(store, (query, response) => {
      if (!query.includes(".samples")) return false;
      response.writeHead(status).write(body);
      return body.includes("__exception__") ? response.socket.end() : response.end();
    });
    const stderr = await errorOf(["top", address], { CLICKHOUSE_PASSWORD: "correct-horse" });
    expect(stderr).toMatch(
      /cannot read: Not done \(SOME_CAUSE\)\. (Because of this\. ){40}For \*\*\*: the end\n/,
    );
  });
});
