// Prints the classes that retain the most, by the @vscode/v8-heap-parser installed in a given folder.
// Usage: node heap-peer.js FOLDER SNAPSHOT
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const [folder, snapshot] = process.argv.slice(2);
const parser = createRequire(resolve(folder, "package.json"))("@vscode/v8-heap-parser");

const groups = parser.decode_bytes(readFileSync(snapshot)).get_class_groups(0, 20, false);
const rows = groups.map((group) => ({
  name: group.name(),
  count: group.children_len,
  self: Number(group.self_size),
  retained: Number(group.retained_size),
}));
console.log(JSON.stringify(rows));
