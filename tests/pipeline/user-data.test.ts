// Nothing that the user has is lost or changed on the way in or out.
import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, createReadStream, readFileSync, statSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { read, write } from "@profpipe/core";
import { folded } from "@profpipe/exporter-folded";
import { foldedImporter } from "@profpipe/importer-folded";
import { weightsOf } from "@profpipe/testing";
import { describe, expect, it } from "vitest";
import { bin, profpipe } from "../support/cli.js";
import { loadFixtures } from "../support/fixtures.js";
import { scratchFolder, writerIn } from "../support/paths.js";

const folder = scratchFolder();
const STACKS = "main;a 1\nmain;b 2\n";
const file = writerIn(folder);
const input = file("in.folded", STACKS);
const shell = (script: string) =>
  spawnSync("bash", ["-c", `pp() { "${process.execPath}" "${bin}" "$@"; }; ${script}`], {
    cwd: folder,
    encoding: "utf8",
  });

describe("an output that is an open descriptor", () => {
  symlinkSync("/dev/stdout", join(folder, "link"));

  it.each([
    ["/dev/stdout", ">>"],
    ["/dev/stderr", "2>>"],
    ["/dev/fd/3", "3>>"],
    ["/proc/self/fd/1", ">>"],
    ["link", ">>"],
  ])("%s adds to a log", (path, redirect) => {
    const log = file("log", "earlier\n");
    expect(shell(`pp convert in.folded --to folded -o ${path} ${redirect} log`).status).toBe(0);
    expect(readFileSync(log, "utf8")).toBe(`earlier\n${STACKS}`);
  });

  it("keeps its place among other writers", () => {
    shell("{ echo one; pp convert in.folded --to folded -o /dev/stdout; echo two; } > log");
    expect(readFileSync(join(folder, "log"), "utf8")).toBe(`one\n${STACKS}two\n`);
  });

  it.each(["/dev/stdout", "link"])("%s is refused by record", (path) => {
    const log = file("log", "earlier\n");
    expect(shell(`pp record -o ${path} -- "${process.execPath}" -e 0 >> log`).status).toBe(2);
    expect(readFileSync(log, "utf8")).toBe("earlier\n");
  });
});

it.each(["convert in.folded --to folded -o kept", `record -o kept -- "${process.execPath}" -e 0`])(
  "a file that is replaced keeps its mode: %s",
  (command) => {
    const path = file("kept", "");
    chmodSync(path, 0o664);
    shell(`umask 077; pp ${command}`);
    expect(readFileSync(path, "utf8")).not.toBe("");
    expect(statSync(path).mode & 0o777).toBe(0o664);
  },
);

describe("a second subscription", () => {
  async function* generate() {
    yield STACKS;
  }

  it.each([
    ["a Node.js stream", () => createReadStream(input)],
    ["a web stream", () => Readable.toWeb(createReadStream(input))],
    ["a generator", generate],
    ["a named stream", () => ({ name: "named", data: Readable.from([STACKS]) })],
    ["a wrapper", (inner = generate()) => ({ [Symbol.asyncIterator]: () => inner })],
  ])("to %s is an error, and writes nothing", async (_, source) => {
    const events = read(source(), foldedImporter());
    const path = join(folder, "twice.folded");
    await write(events, folded(), path);
    await expect(write(events, folded(), path)).rejects.toThrow("read already");
    expect(readFileSync(path, "utf8")).toBe(STACKS);
  });

  it("to an iterable that starts again gives the same", async () => {
    const events = read({ [Symbol.asyncIterator]: generate }, foldedImporter());
    const weights = { "main;a": 1, "main;b": 2 };
    expect([await weightsOf(events), await weightsOf(events)]).toEqual([weights, weights]);
  });
});

describe("an archive", async () => {
  const pack = (path: string) =>
    execFileSync("tar", ["-cf", "-", "-C", dirname(path), basename(path)], { maxBuffer: 2 ** 28 });
  const byFormat = new Map((await loadFixtures()).map(({ format, path }) => [format, path]));

  it.each([...byFormat])("of %s is named as one", (_, path) => {
    expect(profpipe(["top", file("a.tgz", gzipSync(pack(path)))])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("a tar archive"),
    });
  });

  it.each([
    ["tar", pack(input)],
    ["zip", Buffer.from(`PK\x03\x04\x14\0\0\0in.folded${STACKS.repeat(9)}`)],
  ])("in %s is refused when the format is named, too", async (kind, bytes) => {
    await expect(weightsOf(read(bytes, foldedImporter()))).rejects.toThrow(`a ${kind} archive`);
  });
});
