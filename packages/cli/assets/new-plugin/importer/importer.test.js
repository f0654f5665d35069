import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { read } from "@profpipe/core";
import { checkImporter, weightsOf } from "@profpipe/testing";
import importer from "../dist/index.js";

const fixture = (name) => new URL(`../fixtures/${encodeURIComponent(name)}`, import.meta.url);

test("passes the conformance kit on every file in fixtures/", async () => {
  const names = readdirSync(fixture("")).filter((name) => !name.startsWith("."));
  await checkImporter(importer(), names.map(fixture));
});

test("reads the weights of the sample", async () => {
  assert.deepEqual(await weightsOf(read(fixture("sample.txt"), importer())), {
    main: 3,
    "main;parse": 30,
    "main;parse;tokenize": 55,
    "main;render": 12,
  });
});
