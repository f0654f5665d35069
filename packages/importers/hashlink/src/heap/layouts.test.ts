import { expect, test } from "vitest";
import { Layouts } from "./layouts.js";
import { typeName } from "./type-names.js";
import { Kind } from "./types.js";

const members = (...types) => types.map((type, i) => ({ name: "abc"[i], type }));
const [BOOL, F64, BYTES, STRUCT, PACKED, BASE, DERIVED] = [0, 1, 2, 3, 4, 5, 6];
const types = [
  { kind: Kind.bool, members: [] },
  { kind: Kind.f64, members: [] },
  { kind: Kind.bytes, members: [] },
  { kind: Kind.struct, name: "Pair", members: members(F64, BOOL) },
  { kind: Kind.packed, members: members(STRUCT) },
  { kind: Kind.object, name: "Base", members: members(BOOL) },
  { kind: Kind.object, name: "Derived", base: BASE, members: members(BOOL, PACKED, BYTES) },
];

function layOut(all, pointerBytes = 8) {
  return new Layouts(all, { pointerBytes, boolBytes: 1 }, ({ name }) => {
    throw new Error(`cycle in ${name}`);
  });
}

test.each([
  [8, [9, 16, 32]],
  [4, [5, 8, 24]],
])(
  "with %i-byte pointers, a subclass fills its base's padding but a struct keeps its own",
  (size, offsets) => {
    const layouts = layOut(types, size);
    expect(layouts.ofClass(types[DERIVED])).toMatchObject({ offsets, hasPointers: true });
    expect(layouts.ofClass(types[BASE]).hasPointers).toBe(false);
  },
);

test("an enum's arguments follow its constructor's number", () => {
  expect(layOut(types).ofConstructor(members(BOOL, BYTES)).offsets).toEqual([12, 16]);
});

test("inheritance may be very deep, but not circular", () => {
  const chain = Array.from({ length: 50_000 }, (_, i) => ({
    kind: Kind.object,
    name: `C${i}`,
    members: members(0),
    base: i === 0 ? undefined : i - 1,
  }));
  expect(layOut(chain).ofClass(chain.at(-1)).end).toBe(8 * 50_001);
  expect(() => layOut([{ ...chain[0], base: 1 }, chain[1]])).toThrow("cycle");
});

test("a name that doubles at every level is cut", () => {
  const nested = Array.from({ length: 100 }, (_, i) =>
    i === 0 ? types[F64] : { kind: Kind.virtual, members: members(i - 1, i - 1) },
  );
  expect(typeName(nested[1], nested)).toBe("virtual<a:f64,b:f64>");
  expect(typeName(nested[99], nested)).toMatch(/^virtual<.{992}…$/);
});
