// V8 CPU profiles, which have times and lines, and a bundle to map one against.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { createRandom } from "../../random.js";

const BATCH = 10_000;

/** A random tree of `nodeCount` calls of these functions, and `sampleCount` ticks of 1 ms in it. */
export function* cpuProfile(functions, nodeCount, sampleCount, { idleShare = 0, seed = 5 } = {}) {
  const random = createRandom(seed);
  const nodes = [
    { id: 1, callFrame: { functionName: "(root)" }, children: [2] },
    { id: 2, callFrame: { functionName: "(idle)" } },
  ];
  // A parent among the later half of the nodes makes stacks about 30 deep.
  for (let id = 3; id <= nodeCount; id++) {
    const callFrame = functions[id % functions.length];
    const positionTicks = [1, 2].map((ticks) => ({ line: callFrame.lineNumber + ticks, ticks }));
    const parent = id < 9 ? 0 : id - 2 - random.below(id >> 1);
    nodes[parent === 1 ? 0 : parent].children.push(id);
    nodes.push({ id, callFrame, positionTicks, children: [] });
  }
  function* list(numberOf) {
    for (let at = 0; at < sampleCount; at += BATCH) {
      const numbers = Array.from({ length: Math.min(BATCH, sampleCount - at) }, numberOf);
      yield (at > 0 ? "," : "") + numbers.join();
    }
  }
  yield `{"nodes":${JSON.stringify(nodes)},"startTime":0,"endTime":${sampleCount * 1000},"samples":[`;
  yield* list(() => (random.next() < idleShare ? 2 : 3 + random.below(nodeCount - 2)));
  yield '],"timeDeltas":[';
  yield* list(() => 950 + random.below(100));
  yield "]}";
}

export function plainFunctions(count) {
  return Array.from({ length: count }, (_, i) => ({
    functionName: `f${i}`,
    url: `file:///app/src/module${i % 200}.js`,
    lineNumber: 10 * Math.floor(i / 200),
    columnNumber: 10,
  }));
}

/**
 * Bundles and minifies real code into `folder`, and profiles 5,000 of its functions, in name only.
 * TypeScript's compiler and some of Prettier's plugins give a map of over 20 MB.
 */
export async function mappedBundle(folder, finalFolder) {
  const { outputFiles } = await build({
    stdin: {
      contents: [
        "typescript",
        "prettier/plugins/flow",
        "prettier/plugins/typescript",
        "prettier/plugins/babel",
        "prettier/plugins/estree",
        "prettier/plugins/markdown",
        "prettier/plugins/meriyah",
        "prettier/plugins/postcss",
      ]
        .map((name, i) => `exports.m${i} = require("${name}");`)
        .join("\n"),
      resolveDir: import.meta.dirname,
    },
    outfile: join(finalFolder, "bundle.cjs"),
    bundle: true,
    minify: true,
    sourcemap: true,
    platform: "node",
    write: false,
    logLevel: "error",
  });
  const [map, script] = outputFiles;
  writeFileSync(join(folder, "bundle.cjs"), script.contents);
  writeFileSync(join(folder, "bundle.cjs.map"), map.contents);
  const all = script.text.split(/\r\n?|[\n\u2028\u2029]/).flatMap((line, lineNumber) =>
    [...line.matchAll(/[;}]function ([\w$]+)(?=\()/g)].map(
      ({ 0: head, 1: functionName, index }) => ({
        functionName,
        url: script.path,
        lineNumber,
        columnNumber: index + head.length,
      }),
    ),
  );
  const functions = all.filter((_, i) => i % Math.floor(all.length / 5000) === 0).slice(0, 5000);
  writeFileSync(
    join(folder, "bundle.cpuprofile"),
    [...cpuProfile(functions, 20_000, 100_000)].join(""),
  );
}
