import { type Exporter, type Report, type Table, toBytes, type TreeNode } from "@profpipe/core";
import { expect, it } from "vitest";
import { markdown, text } from "./index.js";

const linesOf = async (report: Report, exporter: Exporter = text()) =>
  Buffer.from(await toBytes(report, exporter))
    .toString()
    .trimEnd()
    .split("\n");

const tableOf = (...rows: object[]): Table => ({
  kind: "table",
  origins: [],
  columns: [
    { key: "self", title: "self", unit: "bytes", shareOf: 4096 },
    { key: "name", title: "function" },
  ],
  rows,
});

it("aligns figures and names, wide characters too", async () => {
  const table = tableOf(
    { name: "読む", file: "a.js", line: 3, self: 3072 },
    { name: "", file: "b.js", self: 512 },
  );
  expect(await linesOf({ ...table, omitted: 2 })).toEqual([
    "    self      %  function     location",
    "3.00 KiB  75.0%  読む         a.js:3",
    "   512 B  12.5%  (anonymous)  b.js",
    "… 2 more rows",
  ]);
});

it("fits a width by cutting the end of a name and the start of a path", async () => {
  const table = tableOf({
    name: `begin${"x".repeat(80)}`,
    file: `${"d/".repeat(40)}end.js`,
    line: 9,
    self: 1,
  });
  const [, row] = await linesOf(table, text({ width: 60 }));
  expect(row).toMatch(/ beginx+… +…[d/]+end\.js:9$/);
  expect(row.length).toBeLessThanOrEqual(60);
});

it("draws a tree, and starts the indentation again when it gets deep", async () => {
  const node = (name: string, ...children: TreeNode[]): TreeNode => ({ name, children });
  const root = node("r", node("a", node("b", node("c", node("d", node("e"))))), node("f"));
  const tree: Report = {
    kind: "tree",
    origins: [],
    columns: [{ key: "name", title: "name" }],
    root,
  };
  expect(await linesOf(tree, text({ width: 24 }))).toEqual([
    "name",
    "r",
    "├ a",
    "│ └ b",
    "│   └ c",
    "+3 └ d",
    "+3   └ e",
    "└ f",
  ]);
});

it("has no escape codes but its own colours, and those only when asked", async () => {
  const table = { ...tableOf({ name: "\x1b[2J\nx", self: 1 }), name: "\x1b]0;" };
  const plain = (await linesOf(table)).join("\n");
  expect(plain).not.toContain("\x1b");
  expect(plain).toContain("\\x1b[2J\\nx");
  expect((await linesOf(table, text({ color: true }))).join("\n")).toContain("\x1b[1mself\x1b[0m");
});

it.each([
  ["a|b", "`a\\|b`"],
  ["`tick`", "`` `tick` ``"],
  ["<img onerror=x> @user", "`<img onerror=x> @user`"],
  ["a\\|<b>", "a\\\\\\|&lt;b&gt;"],
])("keeps %s as text in a Markdown table", async (name, cell) => {
  expect((await linesOf(tableOf({ name, self: 1024 }), markdown()))[2]).toBe(
    `| 1.00 KiB | 25.0% | ${cell} |`,
  );
});
