import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The path of a program on PATH. Its absence is a failure, never a skip. */
export function tool(name: string) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const path = folders.map((folder) => join(folder, name)).find(existsSync);
  if (!path) throw new Error(`${name} is not on PATH. Run: source .ci/tools`);
  return path;
}
