import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";
import { MATRIX, WITHOUT_INPUT } from "./matrix.js";
import { profpipe } from "./measure.js";

it("measures every command that reads a capture", () => {
  const [node, ...args] = profpipe("--help");
  const [, list] = /^Commands:\n(.*?)\n\n/ms.exec(execFileSync(node, args, { encoding: "utf8" }));
  const commands = list.match(/(?<=^ {2})[\w-]+/gm).filter((name) => name !== "help");
  const measured = new Set(MATRIX.flatMap(({ lines }) => lines.map((line) => line.split(" ")[0])));
  expect([...measured, ...WITHOUT_INPUT].sort()).toEqual(commands.sort());
});
