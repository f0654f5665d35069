import { expect, it } from "vitest";
import { StringTable } from "./string-table.js";

it("keeps strings apart across pages", () => {
  const texts = ["", "a", "x".repeat(3_000_000), "", "b\u00e9"];
  const table = new StringTable();
  for (const bytes of texts.map((text) => Buffer.from(text))) table.add(bytes, 0, bytes.length);
  expect(texts.map((_, id) => table.get(id))).toEqual(texts);
});
