import assert from "node:assert/strict";
import { test } from "node:test";
import { emit, weightsOf } from "@profpipe/testing";
import source from "../dist/index.js";

const eventsAt = (address) => emit((out) => source().open(address, out, {}));

test("gives the samples of a build", async () => {
  assert.deepEqual(await weightsOf(eventsAt("my-format:new")), {
    "main;parse": 55,
    "main;render": 12,
  });
});

test("refuses an address that it does not know", () =>
  assert.rejects(weightsOf(eventsAt("my-format:other")), /no such build/));
