import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./workspace.js";

/** The licences of the libraries among a bundle's inputs, whose paths are relative to the root. */
export function licensesOf(inputs) {
  const folders = inputs.flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  return [...new Set(folders)]
    .sort()
    .map((folder) => {
      const file = readdirSync(join(root, folder)).find((name) => /^licen[cs]e/i.test(name));
      const name = folder.split("node_modules/").at(-1);
      return `${name}\n\n${readFileSync(join(root, folder, file), "utf8").trim()}\n`;
    })
    .join("\n\n");
}
