import { closeSync, mkdtempSync, openSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { piecesOf, readValue } from "./column-file.js";

const folder = mkdtempSync(join(tmpdir(), "profpipe-columns-"));
afterAll(() => rmSync(folder, { recursive: true }));

const shared = Uint32Array.of(7);
const value = {
  names: ["a", "ü"],
  none: new Uint8Array(0),
  list: [shared, shared, { after: "them" }],
  inner: { part: Int32Array.of(1, -2, 3, 4).subarray(1, 3), bytes: Float64Array.of(2 ** 40) },
};
const whole = Buffer.concat(piecesOf(value));

function readFrom(bytes) {
  const path = join(folder, "value");
  writeFileSync(path, bytes);
  const file = openSync(path, "r");
  try {
    return readValue(file);
  } finally {
    closeSync(file);
  }
}

it("gives back plain data and typed arrays", () => {
  expect(readFrom(whole)).toEqual(value);
});

it("refuses a file that is cut or changed at any byte", () => {
  whole.forEach((byte, at) => {
    expect(() => readFrom(whole.subarray(0, at))).toThrow("cut short");
    expect(() => readFrom(whole.with(at, byte ^ 0x80))).toThrow(/damaged|cut short/);
  });
});
