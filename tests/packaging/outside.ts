import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { inject } from "vitest";
import { root } from "../support/paths.js";

// What npm and Nx add would let a command find this checkout's packages, programs and cache.
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(NX_|npm_(?!config_(registry|cafile|cache)$))/.test(name),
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

/** The folder with every package's tarball. */
export const tarballs: string = inject("tarballs");

export function tarballOf(name: string) {
  const stem = name.replace("@", "").replace("/", "-");
  const file = readdirSync(tarballs).find((each) => new RegExp(`^${stem}-\\d`).test(each));
  if (!file) throw new Error(`${name} was not packed`);
  return join(tarballs, file);
}
