import assert from "node:assert/strict";
import { test } from "node:test";
import { checkReducer, samples } from "@profpipe/testing";
import { lastValueFrom } from "rxjs";
import { byDepth } from "../dist/index.js";

test("passes the conformance kit", () => checkReducer(byDepth()));

test("adds up the stacks of one depth", async () => {
  const { rows } = await lastValueFrom(
    samples("main 1\nmain;parse 3\nmain;draw 4").pipe(byDepth()),
  );
  assert.deepEqual(rows, [
    { depth: 1, weight: 1 },
    { depth: 2, weight: 7 },
  ]);
});
