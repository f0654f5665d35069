import { type Report, type Table, toBytes, type TreeNode } from "@profpipe/core";
import { expect, it } from "vitest";
import { json } from "./index.js";

const textOf = async (report: Report) => Buffer.from(await toBytes(report, json())).toString();

it("writes a report's data, but not how to print it", async () => {
  const rows = [{ name: '"\n\x9b', self: 2 ** 53 - 1 }];
  const table: Table = { kind: "table", origins: [], columns: [{ key: "self", title: "" }], rows };
  const text = await textOf({
    kind: "sections",
    origins: [],
    sections: [{ ...table, related: [table] }],
  });
  const plain = { kind: "table", origins: [], rows };
  expect(JSON.parse(text)).toEqual({
    schema: 1,
    kind: "sections",
    origins: [],
    sections: [{ ...plain, related: [plain] }],
  });
  expect(text).not.toContain("\x9b");
});

it("writes a tree deeper than JSON.stringify can", async () => {
  let root: TreeNode = { name: "leaf", children: [] };
  for (let i = 0; i < 50_000; i++)
    root = { name: "f", children: [root, { name: "g", children: [] }] };
  let node = JSON.parse(await textOf({ kind: "tree", origins: [], columns: [], root })).root;
  let depth = 0;
  for (; node.children[1]?.name === "g"; node = node.children[0]) depth++;
  expect([depth, node.name]).toEqual([50_000, "leaf"]);
});
