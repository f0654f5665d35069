import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, it } from "vitest";
import { root, scratchFolder } from "../support/paths.js";
import { tool } from "../support/tools.js";
import { emptyProject, sh, tarballOf, tarballs } from "./outside.js";

const scratch = scratchFolder();
const captures = join(root, "examples/captures");
let withCli: string;

// The first line of the dump, which HashLink wrote, has the total.
const track = join(captures, "game.track.dump");
const trackBytes = Number(/\((\d+) bytes\)/.exec(readFileSync(track, "utf8"))?.[1]);

beforeAll(() => {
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
  const typeCheck = (file: string) =>
    sh(
      project,
      "node_modules/.bin/tsc",
      "--strict",
      "--module",
      "nodenext",
      "--types",
      "node",
      file,
    );
  typeCheck("minimal.ts");
  expect(sh(project, "node", "minimal.js", track)).toMatch(/game\.Vec\.add/);

  // Types that had decayed to `any` would have passed too.
  const wrong = readFileSync(join(project, "minimal.ts"), "utf8").replace(
    "limit: 10",
    'limit: "10"',
  );
  writeFileSync(join(project, "wrong.ts"), wrong);
  expect(() => typeCheck("wrong.ts")).toThrow(/wrong\.ts.*TS2322/);
});

it.each(["node-oldest", "node", "node-current"])("runs the packed command line on %s", (name) => {
  const node = tool(name);
  const [major, minor] = sh(scratch, node, "--version").slice(1).split(".").map(Number);
  if (name === "node-current") expect(major).toBeGreaterThanOrEqual(24);
  if (name === "node-oldest") {
    const { engines } = JSON.parse(readFileSync(join(root, "packages/cli/package.json"), "utf8"));
    expect(`>=${major}.${minor}`).toBe(engines.node);
  }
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

  const program =
    "(function spin() { while (process.cpuUsage().user < 4e5) for (let i = 0; i < 1e6; i++); })()";
  run("record", "-o", `${name}.cpuprofile`, "--", node, "-e", program);
  expect(run("top", `${name}.cpuprofile`)).toContain("spin");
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

it("installs a third party's operator and reducer, and uses them as a flag and a command", () => {
  const profpipe = join(withCli, "node_modules/.bin/profpipe");
  const names = ["profpipe-operator-drop-prefix", "profpipe-reducer-depths"];
  const packed = names.map((name) => {
    sh(scratch, profpipe, "new-plugin", name, "--packages", tarballs);
    sh(join(scratch, name), "npm", "install");
    return join(
      scratch,
      name,
      sh(join(scratch, name), "npm", "pack", "--silent").trim().split("\n").at(-1)!,
    );
  });
  sh(withCli, "npm", "install", "rxjs@7", tarballOf("@profpipe/core"), ...packed);
  writeFileSync(join(withCli, "in.folded"), "app.main;app.parse 3\napp.main;draw 2\napp.main 1\n");

  // `--focus` matches only once the operator has run.
  const words = ["depths", "in.folded", "--drop-prefix", "app.", "--focus", "^parse", "--json"];
  const plugins = names.flatMap((name) => ["--plugin", name]);
  expect(JSON.parse(sh(withCli, profpipe, ...words, ...plugins)).rows).toEqual([
    { depth: 2, weight: 3 },
  ]);
  expect(sh(withCli, profpipe, ...plugins, "--help")).toMatch(/depths +the weight at each depth/);

  writeFileSync(
    join(withCli, "own-cli.mjs"),
    `import { run } from "profpipe";
     import dropPrefix from "${names[0]}";
     import depths from "${names[1]}";
     process.exitCode = await run(process.argv.slice(2), { plugins: [dropPrefix(), depths()] });`,
  );
  expect(JSON.parse(sh(withCli, "node", "own-cli.mjs", ...words)).rows).toEqual([
    { depth: 2, weight: 3 },
  ]);
});

it("gives what the plugin guide shows, when it is followed word for word", () => {
  const guide = readFileSync(join(root, "docs/importer.md"), "utf8");
  const [setUp, log, source, failure, test, session] = Array.from(
    guide.matchAll(/^```\w+\n([^]*?)^```$/gm),
    ([, code]) => code,
  );
  sh(withCli, "sh", "-ec", setUp.replace("REPO/out/packages", JSON.stringify(tarballs)));

  const plugin = join(withCli, "profpipe-importer-pool");
  rmSync(join(plugin, "fixtures/sample.txt"));
  writeFileSync(join(plugin, "fixtures/game.log"), log);
  writeFileSync(join(plugin, "src/index.ts"), source);
  // The test runner indents the message, or marks its lines.
  const said = sh(plugin, "sh", "-c", "! npm test");
  for (const line of failure.split("\n")) expect(said).toContain(line.trim());

  writeFileSync(join(plugin, "test/importer.test.js"), test);
  expect(sh(plugin, "npm", "test")).toMatch(/pass 2[^]*fail 0/);
  const [command, ...output] = session.split("\n");
  expect(sh(plugin, "sh", "-c", command.replace("$ ", ""))).toBe(output.join("\n"));
});
