import fc from "fast-check";
import { expect, it } from "vitest";
import { StringTable } from "./string-table.js";

const PIECES = [...'"\\/bnux0aF \t\u00e9\u{1f600}', "\\u00e9", "\\ud83d\\ude00", '\\"', "\\\\"];

function parsedOrNot(json: string): string | undefined {
  try {
    // UTF-8 has no spelling for half a surrogate pair.
    return Buffer.from(JSON.parse(json)).toString();
  } catch {
    return undefined;
  }
}

it("takes the strings that JSON.parse takes, and only when they are whole", () => {
  const agrees = fc.property(fc.array(fc.constantFrom(...PIECES), { maxLength: 6 }), (pieces) => {
    const json = `"${pieces.join("")}"`;
    const bytes = Buffer.from(json);
    const expected = parsedOrNot(json);
    const table = new StringTable();
    if (expected === undefined) {
      expect(table.parse(bytes, 0, bytes.length)).toBeLessThan(bytes.length);
      return;
    }
    for (let end = 1; end < bytes.length; end++) expect(table.parse(bytes, 0, end)).toBe(-1);
    expect(table.parse(bytes, 0, bytes.length)).toBe(bytes.length);
    expect([table.count, table.get(0)]).toEqual([1, expected]);
  });
  fc.assert(agrees, { seed: 1, numRuns: 500 });
});

it("keeps strings apart across pages, and mends half a surrogate pair", () => {
  const long = "x".repeat(3_000_000);
  const table = new StringTable();
  for (const text of ["", "a", long, "", "b\ud83d"]) {
    const bytes = Buffer.from(JSON.stringify(text));
    table.parse(bytes, 0, bytes.length);
  }
  expect([0, 1, 2, 3, 4].map((id) => table.get(id))).toEqual(["", "a", long, "", "b\ufffd"]);
});
