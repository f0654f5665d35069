import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { profpipeJson } from "../support/cli.js";
import { scratchFolder, writerIn } from "../support/paths.js";

const cwd = scratchFolder();
const write = writerIn(cwd);
const { code, map } = transformSync("\nfunction price(cart) {\n  return cart.total;\n}\nprice();", {
  format: "esm",
  minify: true,
  sourcemap: true,
  sourcefile: "cart.js",
});
write("other.map", map);

test.each([
  ["two spaces", "//#  sourceMappingURL=other.map"],
  ["a fragment", "//# sourceMappingURL=other.map#v2"],
  [
    "a fragment after its data",
    `//# sourceMappingURL=data:application/json;base64,${btoa(map)}#v2`,
  ],
  ["a block comment after it", "//# sourceMappingURL=other.map\n/* The\nend. */"],
])("a map's comment may have %s", (_, comment) => {
  const [head, functionName] = /^function (\w+)/.exec(code);
  const url = write("app.js", code + comment);
  const callFrame = { functionName, url, lineNumber: 0, columnNumber: head.length };
  const nodes = [
    { id: 1, callFrame: { functionName: "(root)" }, children: [2] },
    { id: 2, callFrame },
  ];
  const input = JSON.stringify({ nodes, startTime: 0, endTime: 2, samples: [2], timeDeltas: [1] });
  expect(profpipeJson(["top", "-", "--source-maps"], { cwd, input }).rows).toMatchObject([
    { name: "price", line: 2 },
  ]);
});
