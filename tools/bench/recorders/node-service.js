// Prints the seconds that the Fastify service of the tests takes for a number of requests.
// Arguments: the milliseconds of a query, the requests, and any words to put before `node`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Agent, get } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { root } from "../../build/workspace.js";

const CLIENTS = 50;
const [queryMs, requests, ...before] = process.argv.slice(2);

async function start(words, script, ...args) {
  const [program, ...rest] = [...words, process.execPath];
  const path = join(root, "tests/interop/fixtures/waits", script);
  const child = spawn(program, [...rest, path, ...args], { stdio: ["ignore", "pipe", "ignore"] });
  const [line] = await once(createInterface(child.stdout), "line");
  return { child, line };
}

const database = await start([], "database.js");
const service = await start(before, "service.js", database.line.split(" ")[0]);
const agent = new Agent({ keepAlive: true });
const ask = (path) =>
  new Promise((resolve) =>
    get(service.line + path, { agent }, (response) => response.resume().on("end", resolve)),
  );

async function load(count) {
  async function client() {
    while (count-- > 0) await ask(`/serial/${queryMs}`);
  }
  await Promise.all(Array.from({ length: CLIENTS }, client));
}

await load(requests / 2);
const started = performance.now();
await load(Number(requests));
console.log((performance.now() - started) / 1000);
await Promise.all([ask("/quit"), once(service.child, "exit")]);
agent.destroy();
database.child.kill();
