// Real ClickHouse servers on loopback.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { afterAll, onTestFinished, vi } from "vitest";
import { profpipe } from "./cli.js";
import { root, scratchFolder } from "./paths.js";
import { tool } from "./tools.js";

export const USER = { CLICKHOUSE_USER: "guarded", CLICKHOUSE_PASSWORD: "correct-horse" };

/** They are below those that the system hands out, so that nothing takes one while its server is down. */
async function freePorts(count: number) {
  const ports = [];
  for (let port = 10_000 + (process.pid % 2000) * 10; ports.length < count; port++) {
    const server = createServer().listen(port, "127.0.0.1");
    if (await once(server, "listening").catch(() => false)) ports.push(port);
    await once(server.close(), "close");
  }
  return ports;
}

export const databaseOf = (address: string) => address.split("/").at(-1);

/** A server that ends with the test. It gives the address of a database on it. */
export async function mock(database: string, listener) {
  const server = createHttpServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `clickhouse://127.0.0.1:${server.address().port}/${database}`;
}

async function post(port: number, query: string) {
  // While a test waits for a command, it would not notice that an idle connection was closed.
  const request = { method: "POST", body: query, headers: { connection: "close" } };
  const response = await fetch(`http://127.0.0.1:${port}/`, request);
  if (!response.ok) throw new Error(await response.text());
  return (await response.text()).trim();
}

/** Today's ClickHouse, as the only shard of the cluster `fleet`. */
export async function startChdb() {
  const installation = join(dirname(tool("duckdb")), "../chdb");
  const args = [join(root, "tests/interop/chdb-server.js"), installation, scratchFolder()];
  const server = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] });
  afterAll(() => void server.kill("SIGKILL"));
  const port = Number((await once(server.stdout, "data"))[0]);
  let databases = 0;
  const newAddress = () => `clickhouse://127.0.0.1:${port}/test${++databases}`;
  return { port, newAddress, sql: (query: string) => post(port, query) };
}

const xml = (tree) =>
  Object.entries(tree)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .map(([name, value]) => `<${name}>${typeof value === "object" ? xml(value) : value}</${name}>`)
    .join("");

/**
 * Two servers, which are the shards of the cluster `fleet` and the replicas of `mirrored`.
 *
 * @param profiles - Each is that of a user with the same name.
 * @param config - More for the servers' configuration.
 */
export async function startCluster({ profiles = {}, config = {} } = {}) {
  const folder = scratchFolder();
  const [key, certificate] = ["key.pem", "certificate.pem"].map((name) => join(folder, name));
  const subject = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  const request = `req -x509 -newkey rsa:2048 -nodes -days 2 ${subject}`.split(" ");
  execFileSync(tool("openssl"), [...request, "-keyout", key, "-out", certificate], {
    stdio: "pipe",
  });

  const ports = await freePorts(6);
  const nodes = [0, 3].map((at) => ({ http: ports[at], https: ports[at + 1], tcp: ports[at + 2] }));
  const replica = nodes.map(({ tcp }) => ({ host: "127.0.0.1", port: tcp }));
  const user = { networks: { ip: "127.0.0.1" }, profile: "default", quota: "default" };
  const running = [];

  const sql = (query: string, node = 0) => post(nodes[node].http, query);
  async function start(node: number) {
    const path = join(folder, `node${node}/`);
    const settings = {
      logger: { level: "warning", log: join(path, "log") },
      listen_host: "127.0.0.1",
      http_port: nodes[node].http,
      https_port: nodes[node].https,
      tcp_port: nodes[node].tcp,
      path,
      tmp_path: join(path, "tmp/"),
      mark_cache_size: 2 ** 26,
      openSSL: {
        server: { certificateFile: certificate, privateKeyFile: key, verificationMode: "none" },
      },
      remote_servers: {
        fleet: { shard: replica.map((each) => ({ replica: each })) },
        mirrored: { shard: { replica } },
      },
      // The default of 50 ms is too short for a busy test machine.
      profiles: { default: { connect_timeout_with_failover_ms: 2000 }, ...profiles },
      quotas: { default: "" },
      users: {
        default: { ...user, password: "" },
        [USER.CLICKHOUSE_USER]: { ...user, password: USER.CLICKHOUSE_PASSWORD },
        ...Object.fromEntries(
          Object.keys(profiles).map((name) => [name, { ...user, profile: name, password: "" }]),
        ),
      },
      ...config,
    };
    mkdirSync(path, { recursive: true });
    writeFileSync(join(path, "config.xml"), xml({ yandex: settings }));
    const flag = `--config-file=${join(path, "config.xml")}`;
    running[node] = spawn(tool("clickhouse-server"), [flag], { cwd: path, stdio: "ignore" });
    await vi
      .waitFor(() => sql("SELECT 1", node), { timeout: 60_000, interval: 100 })
      .catch((cause) => {
        throw new Error(`ClickHouse did not start: ${readFileSync(settings.logger.log)}`, {
          cause,
        });
      });
  }
  async function stop(node: number) {
    if (running[node].kill("SIGKILL")) await once(running[node], "exit");
  }
  afterAll(() => Promise.all([stop(0), stop(1)]));
  await Promise.all([start(0), start(1)]);

  const other = ["--node", `127.0.0.1:${nodes[1].http}`];
  let databases = 0;
  /** The address of a database that is not there yet. */
  const newAddress = () => `clickhouse://127.0.0.1:${nodes[0].http}/test${++databases}`;
  function newStore() {
    const address = newAddress();
    const { status, stderr } = profpipe(["store", "init", address, "--cluster", "fleet", ...other]);
    if (status !== 0) throw new Error(stderr);
    return address;
  }
  return { nodes, certificate, other, sql, start, stop, newAddress, newStore };
}
