import { expect, it } from "vitest";
import { nameAt } from "./names.js";
import { originalPath } from "./paths.js";

// ‸ is where the map leads.
it.each([
  ["export function ‸total(a) {", "total"],
  ["‸export async function total<T>(a) {", "total"],
  ["function* total‸(a) {", "total"],
  ["export const total = async (‸a: number) => {", "total"],
  ["const total‸: (n: number) => number = function (n) {", "total"],
  ["const größe = ‸n => n;", "größe"],
  ["const total = ((‸a, b) => a);", "total"],
  ["Cart.prototype.total = ‸function () {", "Cart.total"],
  ["exports.a = ‸function total() {", "total"],
  ["const api = {\n  total: ‸(a) => a,", "total"],
  ["export default ‸function (a) {", "default"],
  ["function run(‸done = () => 1) {", "done"],
  ["const sums = rows.map((‸row) => row.sum);", undefined],
  ["const f = wide ? narrow : ‸() => 1;", undefined],
  ["‸rows.forEach((row) => {", undefined],
])("reads the name in %j", (text, name) => {
  expect(nameAt(text.replace("‸", ""), text.indexOf("‸"), false)).toBe(name);
});

it.each([
  ["class A {\n  private static async ‸total<T>(a) {", "total"],
  ["class A {\n  ‸#total(a) {", "#total"],
  ["class A {\n  get ‸total() {", "get total"],
  [
    "class A {}\nexport class Cart extends A {\n  // This class holds lines.\n  ‸constructor() {",
    "Cart",
  ],
])("reads a method's name in %j", (text, name) => {
  expect(nameAt(text.replace("‸", ""), text.indexOf("‸"), true)).toBe(name);
});

it.each([
  ["/app/dist/a.js.map", "../src/my%20file.ts", "/app/src/my file.ts"],
  ["/app/c#/a.js.map", "100%.ts", "/app/c#/100%.ts"],
  ["C:\\app\\dist\\a.js", "../src/a.ts", "C:/app/src/a.ts"],
  ["dist/a.js", "../../a.ts", "../a.ts"],
  ["https://example.org/assets/a.js", "../../src/a.ts", "https://example.org/src/a.ts"],
  ["/app/dist/a.js", "file:///app/src/a.ts", "/app/src/a.ts"],
  ["/app/dist/a.js", "webpack://@shop/api/./src/a.ts", "src/a.ts"],
])("resolves from %s the source %s", (map, source, path) =>
  expect(originalPath(map, source)).toBe(path),
);
