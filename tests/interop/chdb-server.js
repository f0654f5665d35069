// Puts chdb, which is today's ClickHouse as a library, behind as much of the HTTP interface as a
// store uses. It prints its port. A SET lasts, and so stands for the user's profile.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";

const [installation, folder] = process.argv.slice(2);
const { Session } = createRequire(join(installation, "index.js"))("chdb");
// The one session could never leave the mode `readonly`.
const NOT_SET = ["query", "query_id", "wait_end_of_query", "default_format", "readonly"];
const profile = new Map();

function withSettings(parameters, body) {
  const [, name, value] = /^SET (\w+) = (.*)/.exec(body.subarray(0, 200)) ?? [];
  if (name) profile.set(name, value);
  const settings = [...parameters].filter(([name]) => !NOT_SET.includes(name));
  if (settings.length === 0) return run(parameters, body);
  session.query(`SET ${settings.map(([name, value]) => `${name} = '${value}'`)}`);
  try {
    return run(parameters, body);
  } finally {
    session.query(`SET ${settings.map(([name]) => `${name} = ${profile.get(name) ?? "DEFAULT"}`)}`);
  }
}

function run(parameters, body) {
  const insert = parameters.get("query");
  if (!insert) return session.query(String(body), "JSONEachRow");
  const path = join(folder, "rows");
  writeFileSync(path, body);
  return session.query(insert.replace("FORMAT", `FROM INFILE '${path}' FORMAT`));
}

const server = createServer(async (request, response) => {
  try {
    const { searchParams } = new URL(request.url, "http://host");
    response.end(withSettings(searchParams, await buffer(request)));
  } catch (error) {
    response.writeHead(500).end(error.message);
  }
});
await once(server.listen(0, "127.0.0.1"), "listening");
const { port } = server.address();

// The cluster's one shard is this server, to which it needs no connection.
const shard = `<shard><replica><host>127.0.0.1</host><port>${port}</port></replica></shard>`;
const settings = `<tcp_port>${port}</tcp_port><remote_servers><fleet>${shard}</fleet></remote_servers>`;
writeFileSync(join(folder, "config.xml"), `<clickhouse>${settings}</clickhouse>`);
const connectionArgs = [`--config-file=${join(folder, "config.xml")}`];
const session = new Session(join(folder, "data"), { connectionArgs });
console.log(port);
