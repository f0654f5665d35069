import { existsSync } from "node:fs";
import { delimiter, resolve } from "node:path";

/** Where a shell would find a program. */
export function pathOf(program: string): string | undefined {
  const folders = program.includes("/") ? ["."] : (process.env.PATH ?? "").split(delimiter);
  return folders.map((folder) => resolve(folder, program)).find(existsSync);
}
