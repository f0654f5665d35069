import assert from "node:assert/strict";
import { test } from "node:test";
import { toBytes } from "@profpipe/core";
import { checkExporter } from "@profpipe/testing";
import exporter from "../dist/index.js";

test("passes the conformance kit", () => checkExporter(exporter()));

test("writes a line for each row", async () => {
  const columns = [{ key: "name", title: "function" }];
  const table = { kind: "table", origins: [], columns, rows: [{ name: 'say "hi"' }] };
  const text = new TextDecoder().decode(await toBytes(table, exporter()));
  assert.equal(text, '"function"\n"say ""hi"""\n');
});
