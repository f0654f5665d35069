import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, it } from "vitest";
import { root, scratchFolder } from "../support/paths.js";
import { tool } from "../support/tools.js";
import { emptyProject, packInto, sh } from "./outside.js";

const scratch = scratchFolder();
const captures = join(root, "examples/captures");
const tarballs = join(scratch, "tarballs");
let tarballOf: (name: string) => string;
let withCli: string;

// The first line of the dump, which HashLink wrote, has the total.
const track = join(captures, "game.track.dump");
const trackBytes = Number(/\((\d+) bytes\)/.exec(readFileSync(track, "utf8"))?.[1]);

beforeAll(() => {
  tarballOf = packInto(tarballs);
  withCli = emptyProject(scratch, "with-cli");
  sh(withCli, "npm", "install", tarballOf("profpipe"));
});

it("runs a type-checked pipeline on four small packages, and installs no other plugin", () => {
  const project = emptyProject(scratch, "minimal");
  const names = ["core", "exporter-text", "importer-hashlink", "reducer-flat"];
  sh(project, "npm", "install", "rxjs@7", ...names.map((name) => tarballOf(`@profpipe/${name}`)));
  expect(readdirSync(join(project, "node_modules/@profpipe")).sort()).toEqual(names);

  sh(project, "npm", "install", "--save-dev", "typescript@6.0", "@types/node@20");
  cpSync(join(root, "examples/minimal.js"), join(project, "minimal.ts"));
  sh(project, "npx", "tsc", "--strict", "--module", "nodenext", "--types", "node", "minimal.ts");
  expect(sh(project, "node", "minimal.js", track)).toMatch(/game\.Vec\.add/);
});

it.each(["node", "node-current"])("runs the packed command line on %s", (name) => {
  const node = tool(name);
  const major = Number(/\d+/.exec(sh(scratch, node, "--version")));
  expect(major).toBeGreaterThanOrEqual(name === "node" ? 20 : 24);
  const run = (...args: string[]) =>
    sh(withCli, node, "node_modules/profpipe/bin/profpipe.js", ...args);

  expect(JSON.parse(run("top", track, "--json")).total).toBe(trackBytes);
  for (const file of readdirSync(captures).filter((each) => !each.endsWith(".md"))) {
    expect(run(join(captures, file))).toContain(file);
  }
  for (const output of ["a.pb.gz", "a.speedscope.json", "a.folded"]) {
    run("convert", track, "-o", output);
    expect(JSON.parse(run("top", output, "--json")).total).toBe(trackBytes);
  }
  expect(run("convert", track, "--to", "html")).toContain("game.Vec.add");
  expect(
    run("record", "--", node, "-e", "for (let i = 0; i < 1e8; i++);") + readdirSync(withCli),
  ).toContain(".cpuprofile");
});

it("gives a working command from the Git repository alone", () => {
  const project = emptyProject(scratch, "from-git");
  sh(project, "npm", "install", `git+${pathToFileURL(root).href}`);
  const output = sh(project, "node_modules/.bin/profpipe", "top", track, "--json");
  expect(JSON.parse(output).total).toBe(trackBytes);
});

it("makes a plugin that installs, passes its tests and is used by the installed command line", () => {
  const profpipe = join(withCli, "node_modules/.bin/profpipe");
  sh(scratch, profpipe, "new-plugin", "profpipe-importer-demo", "--packages", tarballs);
  const plugin = join(scratch, "profpipe-importer-demo");
  sh(plugin, "npm", "install");
  expect(sh(plugin, "npm", "test")).toMatch(/fail 0/);

  const packed = sh(plugin, "npm", "pack", "--silent").trim().split("\n").at(-1)!;
  sh(withCli, "npm", "install", "rxjs@7", tarballOf("@profpipe/core"), join(plugin, packed));
  const sample = join(plugin, "fixtures", readdirSync(join(plugin, "fixtures"))[0]);
  const info = JSON.parse(
    sh(withCli, profpipe, "info", sample, "--plugin", "profpipe-importer-demo", "--json"),
  );
  expect(info.format).toBe("demo");
  expect(info.metrics[0].total).toBeGreaterThan(0);
});
