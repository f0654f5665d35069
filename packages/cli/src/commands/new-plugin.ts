import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { printable, ProfpipeError, type Role, unwritable } from "@profpipe/core";
import type { Preset } from "@profpipe/preset";
import { Option } from "commander";
import { type CommandDefinition, TOOL_NAMES } from "../command.js";
import { RESERVED } from "../flags/flags.js";
import { packageFiles, type Tarballs } from "../new-plugin/files.js";
import { parsePluginName, type PluginName, ROLES } from "../new-plugin/name.js";

interface NewPluginFlags {
  readonly role?: Role;
  readonly dir?: string;
  readonly packages?: string;
}

export const command: CommandDefinition<NewPluginFlags> = {
  arguments: "<name>",
  description:
    "Writes a standalone npm package with a plugin that builds and passes its tests, for you to " +
    "change to your own purpose.",
  examples: [
    ["new-plugin profpipe-importer-massif", "a package for the format massif"],
    ["new-plugin demangle --role operator", "an operator, which becomes a flag"],
    ["new-plugin profpipe-reducer-depths", "a reducer, which becomes a command"],
    ["new-plugin @acme/trace --dir tools/trace", "a scoped package, in a folder of your choice"],
    ["new-plugin massif --packages profpipe/out/packages", "with profpipe from its tarballs"],
  ],
  addFlags(command) {
    const role = "what it does (default: as the name says, or importer)";
    command.addOption(new Option("--role <role>", role).choices(Object.keys(ROLES)));
    command.option("--dir <folder>", "where to write it (default: the name without its scope)");
    command.option("--packages <folder>", "depend on the profpipe tarballs in this folder");
  },
  async run({ flags, preset }, [given]) {
    const name = parsePluginName(given, flags.role, (role) => takenNames(preset, role));
    const tarballs = flags.packages === undefined ? undefined : findTarballs(flags.packages);
    const folder = flags.dir ?? name.folder;
    writePackage(folder, packageFiles(name, tarballs));
    process.stdout.write(nextSteps(folder, name, tarballs !== undefined));
  },
};

function takenNames(preset: Preset, role: Role): string[] {
  const names = preset[`${role}s`].map(({ name }) => name);
  if (role === "reducer") return [...names, ...TOOL_NAMES];
  if (role !== "operator") return names;
  const options = preset.reducers.flatMap(({ name }) => preset.optionsOf(name));
  return [...names, ...RESERVED, ...options.map(({ flag }) => flag)];
}

function findTarballs(folder: string): Tarballs {
  const isFolder = existsSync(folder) && statSync(folder).isDirectory();
  const newestFirst = (isFolder ? readdirSync(folder) : []).sort((a, b) =>
    b.localeCompare(a, "en", { numeric: true }),
  );
  const find = (part: string): string => {
    const tarball = new RegExp(`^profpipe-${part}-\\d.*\\.tgz$`);
    const file = newestFirst.find((each) => tarball.test(each));
    if (file) return resolve(folder, file);
    throw new ProfpipeError("usage", `there is no profpipe-${part}-VERSION.tgz here`, {
      source: folder,
      hint: "In a checkout of profpipe, `npm run pack` writes the tarballs to out/packages.",
    });
  };
  return { core: find("core"), testing: find("testing") };
}

function writePackage(folder: string, files: ReadonlyMap<string, string>): void {
  try {
    refuseOccupied(folder);
    for (const [path, text] of files) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text, { flag: "wx" });
    }
  } catch (cause) {
    throw unwritable(folder, cause);
  }
}

/** An empty folder is free, and so is a repository that has no files yet. */
function refuseOccupied(folder: string): void {
  const path = resolve(folder);
  if (!existsSync(path)) return;
  if (statSync(path).isDirectory() && readdirSync(path).every((name) => name === ".git")) return;
  throw new ProfpipeError("usage", "this exists already, and will not be overwritten", {
    source: folder,
    hint: "Choose another name, or another folder with --dir.",
  });
}

function nextSteps(folder: string, { role, format }: PluginName, hasTarballs: boolean): string {
  const shown = printable(folder);
  const fromTarballs = `
If npm cannot find @profpipe/core, run \`npm run pack\` in a checkout of profpipe, and here:

  npm install CHECKOUT/out/packages/profpipe-core-*.tgz CHECKOUT/out/packages/profpipe-testing-*.tgz
`;
  const then =
    role === "importer"
      ? "put a real file in fixtures/, and change src/index.ts to read it"
      : "change src/index.ts";
  return `Wrote the ${role} "${format}" to ${shown}. Next:

  cd ${/^[\w./-]+$/.test(shown) ? shown : `"${shown}"`}
  npm install
  npm test
  npx profpipe ${ROLES[role].use(format)} --plugin .

Then ${then}.
${hasTarballs ? "" : fromTarballs}`;
}
