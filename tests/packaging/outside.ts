import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { root } from "../support/paths.js";

// What `npm run` adds would let a command find this checkout's packages and programs.
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_(?!config_(registry|cafile|cache)$)/.test(name),
    ),
  ),
  PATH: (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => !folder.startsWith(root))
    .join(delimiter),
};

/** The standard output of a command that has to succeed. */
export function sh(cwd: string, command: string, ...args: string[]) {
  const { status, stdout, stderr } = spawnSync(command, args, {
    cwd,
    env,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  if (status !== 0)
    throw new Error(`${command} ${args.join(" ")} exited with ${status}:\n${stdout}${stderr}`);
  return stdout;
}

/** A new npm project with nothing in it. */
export function emptyProject(parent: string, name: string) {
  const folder = join(parent, name);
  mkdirSync(folder);
  writeFileSync(
    join(folder, "package.json"),
    JSON.stringify({ name, private: true, type: "module" }),
  );
  return folder;
}

/** Packs every package into `folder`, and returns the way to a package's tarball. */
export function packInto(folder: string) {
  sh(root, process.execPath, "tools/packaging/pack.js", folder);
  return (name: string) => {
    const stem = name.replace("@", "").replace("/", "-");
    const file = readdirSync(folder).find((each) => new RegExp(`^${stem}-\\d`).test(each));
    if (!file) throw new Error(`${name} was not packed`);
    return join(folder, file);
  };
}
