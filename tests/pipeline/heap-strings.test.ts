import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { profpipe } from "../support/cli.js";
import { root, scratchFolder } from "../support/paths.js";
import { containing, everyOutput } from "./heap-outputs.js";

const folder = scratchFolder();
const SECRET = "hunter2";
const fixture = (path: string) => readFileSync(join(root, "packages/importers", path), "utf8");

function saved(name: string, text: string) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

/** Strings as fields, entries, keys of maps and sets, and inside the objects that quote them. */
const NODE_PROGRAM = `
  const secret = (n) => ["hunt", "er2-", n, "x".repeat(600)].join("");
  const vault = (globalThis.vault = { map: new Map(), set: new Set(), weak: new WeakMap(), list: [] });
  for (const round of [1, 2]) {
    for (let n = round * 100; n < round * 100 + 20; n++) {
      const text = secret(n);
      const pattern = new RegExp(secret(n));
      pattern.test(text);
      vault.map.set(secret(n), secret(n));
      vault.set.add(secret(n));
      vault.weak.set(pattern, secret(n));
      vault.list.push({ token: secret(n), rope: text + n, slice: text.slice(0, 50), pattern });
      vault.list.push(new Error(text), Symbol(text), new String(text), new URL("a:" + text));
      vault.list.push(() => text, String.bind(null, text), Promise.resolve(text));
    }
    require("node:v8").writeHeapSnapshot(round + ".heapsnapshot");
  }`;

function nodeDumps() {
  execFileSync(process.execPath, [saved("vault.cjs", NODE_PROGRAM)], { cwd: folder });
  return [1, 2].map((round) => join(folder, `${round}.heapsnapshot`));
}

/** The fixture, with `vault` in its registry: strings in a field, in a list and in a set. */
function luauDumps() {
  return [5, 40].map((count) => {
    const dump = JSON.parse(fixture("luau/fixtures/tiny.json"));
    let next = 0x1000;
    function add(object: object) {
      const address = `0x${(next += 16).toString(16)}`;
      dump.objects[address] = { ...object, cat: 0, size: 1000 };
      return address;
    }
    const string = (data: string) => add({ type: "string", data });
    const secrets = () => Array.from({ length: count }, (_, n) => string(`${SECRET}-${n}`));
    const pairs = [string("token"), string(SECRET), ...secrets().flatMap((key) => [key, null])];
    const vault = add({ type: "table", pairs, array: secrets() });
    (dump.objects[dump.roots.registry].pairs ??= []).push(string("vault"), vault);
    return saved(`${count}.json`, JSON.stringify(dump));
  });
}

function juliaDumps() {
  const text = fixture("v8/fixtures/julia.heapsnapshot").replace("secret-text", SECRET);
  return [saved("a.heapsnapshot", text), saved("b.heapsnapshot", text)];
}

describe.each([
  ["Node.js", nodeDumps, "vault"],
  ["Luau", luauDumps, "vault"],
  ["Julia", juliaDumps, "CACHE"],
])("the contents of strings in %s", { timeout: 600_000 }, (_, makeDumps, holder) => {
  let dumps: string[];
  beforeAll(() => void (dumps = makeDumps()));

  test("are in no output, where the name of their holder is", () => {
    const outputs = everyOutput(folder, dumps);
    expect(containing(outputs, SECRET)).toEqual([]);
    const files = ["heap.pb.gz", "heap.speedscope.json", "heap.folded", "heap.html"];
    expect(containing(outputs, holder)).toEqual(expect.arrayContaining(files));
  });

  test("are shown with --show-strings", () => {
    expect(profpipe(["retained", dumps[1], "--json", "--show-strings"]).stdout).toContain(SECRET);
  });

  test.each<[string, (before: string, rest: string) => string]>([
    ["is cut short in one", (before) => `${before}"${SECRET}`],
    ["has one without its first quote", (before, rest) => before + rest.slice(1)],
    ["has one after a stray word", (before, rest) => `${before}oops${rest}`],
    ["has one after another", (before, rest) => `${before}"a"${rest}`],
    ["has a bad escape in one", (before, rest) => `${before}"\\u${rest.slice(1)}`],
  ])("are in no message about a dump that %s", (_, damage) => {
    const text = readFileSync(dumps[1], "utf8");
    const at = text.indexOf(`"${SECRET}`);
    const { stdout, stderr } = profpipe([
      "retained",
      saved("damaged", damage(text.slice(0, at), text.slice(at))),
    ]);
    expect(stdout + stderr).toContain("damaged");
    expect(stdout + stderr).not.toContain(SECRET.slice(0, 4));
  });
});
