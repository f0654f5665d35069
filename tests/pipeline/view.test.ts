// What `profpipe view` serves, and to whom.
import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { metrics, write } from "@profpipe/core";
import { pprof } from "@profpipe/exporter-pprof";
import { samples } from "@profpipe/testing";
import { beforeAll, expect, test } from "vitest";
import { profpipe, served } from "../support/cli.js";
import { scratchFolder } from "../support/paths.js";

const folder = scratchFolder();
const cwd = join(folder, "project");

beforeAll(async () => {
  mkdirSync(cwd);
  writeFileSync(join(cwd, "own.lua"), "referred to\n");
  writeFileSync(join(cwd, "other.lua"), "secret: not referred to\n");
  writeFileSync(join(folder, "above.lua"), "secret: outside the root\n");
  symlinkSync(join(folder, "above.lua"), join(cwd, "link.lua"));
  const stacks = `b@../above.lua:1;c@${folder}/above.lua:1;d@link.lua:1 1 1\na@own.lua:1 0 1`;
  const events = samples(stacks, { metrics: [metrics.bytes, metrics.samples] });
  await write(events, pprof(), join(cwd, "cpu.pb.gz"));
});

/** Unlike `fetch`, it sends the path and the headers as they are. */
async function ask(address, path, options = {}) {
  const { hostname, port, pathname } = new URL(address);
  const whole = path.startsWith("/") ? path : pathname + path;
  const [response] = await once(
    request({ hostname, port, path: whole, ...options }).end(),
    "response",
  );
  return { status: response.statusCode, body: await text(response) };
}

test("the address is on loopback, and has a new secret each time", async () => {
  const addresses = await Promise.all([served([]), served([])]);
  const secrets = addresses.map((each) => /^http:\/\/127\.0\.0\.1:\d+\/(\w{32})\/$/.exec(each)[1]);
  expect(secrets[0]).not.toBe(secrets[1]);
});

test("other hosts, origins, methods and paths are refused", async () => {
  const address = await served(["cpu.pb.gz"], { cwd });
  const { port } = new URL(address);
  const statusOf = async (path, options?) => (await ask(address, path, options)).status;
  expect(await statusOf("")).toBe(200);
  expect(await statusOf("", { headers: { host: `localhost:${port}` } })).toBe(200);
  expect(await statusOf("", { headers: { host: `example.test:${port}` } })).toBe(403);
  expect(await statusOf("", { headers: { origin: "http://example.test" } })).toBe(403);
  expect(await statusOf("", { headers: { origin: "null" } })).toBe(403);
  expect(await statusOf("", { method: "POST" })).toBe(405);
  for (const path of ["/", `/${"0".repeat(32)}/`, "other.lua", "../above.lua", "files/../x"]) {
    expect(await statusOf(path), path).toBe(404);
  }
});

test("of all files, only the capture and its sources under the root are served", async () => {
  const address = await served(["cpu.pb.gz"], { cwd });
  const paths = [
    "sources/maps",
    "sources/text",
    ...Array.from(Array(20).keys(), (i) => `files/${i}`),
  ];
  let all = "";
  for (const path of paths) all += (await ask(address, path)).body;
  expect(all).toContain("referred to");
  expect(all).not.toContain("secret");
});

test("a missing file and a port in use are errors at once", async () => {
  expect(profpipe(["view", "--no-open", "gone.out"], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/gone\.out.*no such file/i),
  });
  const { port } = new URL(await served([]));
  expect(profpipe(["view", "--no-open", "--port", port])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("it is in use"),
  });
});
