import { expect, test } from "vitest";
import { createFolderCutter, fileName } from "./folders.js";

test.each([
  ["/home/ada/a.hl", "a.hl"],
  ["C:\\Users\\ada\\a.hl", "a.hl"],
  ["../../ada/runs/", "runs/"],
  ["store:/home/ada/builds?branch=fix/a", "store:builds?branch=fix/a"],
  ["clickhouse://ada@host/db", "clickhouse://host/db"],
  ["out/a.hl", "out/a.hl"],
])("the input %s is %s in a page", (given, shown) => expect(fileName(given)).toBe(shown));

test.each([
  [
    ["/home/ada/my app/src/a.js", "/home/ada/my app/lib/b.js"],
    ["src/a.js", "lib/b.js"],
  ],
  [
    ["C:\\Users\\ada\\app\\a.js", "C:\\Users\\ada\\app\\lib\\b.js"],
    ["a.js", "lib\\b.js"],
  ],
  [
    ["/home/ada/app/a.js", "/home/ada/.nvm/lib/node_modules/npm/a.js"],
    ["a.js", "node_modules/npm/a.js"],
  ],
  [
    ["/home/ada/a.js", "/home/bob/a.js", "a.js"],
    ["(2)/a.js", "(3)/a.js", "a.js"],
  ],
  [
    ["/a.js", "https://host/home/ada/b.js", "/home/ada/c.js"],
    ["/a.js", "https://host/home/ada/b.js", "c.js"],
  ],
])("the files %j are %j", (files, shown) => {
  expect(files.map(createFolderCutter([files]))).toEqual(shown);
});
