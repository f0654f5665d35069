import fc from "fast-check";
import { expect, it } from "vitest";
import { PairIndex } from "../index.js";

it("numbers pairs as a Map would", () => {
  const half = fc.oneof(fc.nat(20), fc.integer({ min: 0, max: 2 ** 32 - 1 }));
  fc.assert(
    fc.property(fc.array(fc.tuple(half, half), { maxLength: 1000, size: "max" }), (pairs) => {
      const index = new PairIndex();
      const map = new Map<string, number>();
      for (const [first, second] of pairs) {
        const key = `${first},${second}`;
        expect(index.find(first, second)).toBe(map.get(key) ?? -1);
        if (!map.has(key)) map.set(key, map.size);
        const at = index.intern(first, second);
        expect([at, index.first(at), index.second(at)]).toEqual([map.get(key), first, second]);
      }
    }),
    { seed: 3, numRuns: 20 },
  );
});
