import assert from "node:assert/strict";
import { test } from "node:test";
import { checkOperator, samples, weightsOf } from "@profpipe/testing";
import { dropPrefix } from "../dist/index.js";

test("passes the conformance kit", () =>
  checkOperator(dropPrefix("al"), { conservesWeight: true }));

test("renames the functions that have the prefix", async () => {
  const events = samples("app.main;app.parse 3\napp.main;log 1").pipe(dropPrefix("app."));
  assert.deepEqual(await weightsOf(events), { "main;parse": 3, "main;log": 1 });
});
