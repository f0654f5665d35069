// Opens a snapshot with the memlab installed in a given folder, and prints what it counted.
// Usage: node memlab.js FOLDER SNAPSHOT
import { createRequire } from "node:module";
import { resolve } from "node:path";

const [folder, snapshot] = process.argv.slice(2);
const { getFullHeapFromFile } = createRequire(resolve(folder, "package.json"))(
  "@memlab/heap-analysis",
);

const { nodes } = await getFullHeapFromFile(snapshot);
let bytes = 0;
nodes.forEach((node) => void (bytes += node.self_size));
console.log(`\n${JSON.stringify({ count: nodes.length, bytes })}`);
