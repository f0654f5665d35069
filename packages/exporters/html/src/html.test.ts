import { toBytes } from "@profpipe/core";
import { checkExporter, samples } from "@profpipe/testing";
import { expect, test } from "vitest";
import { html } from "./index.js";

test("passes the conformance kit", () => checkExporter(html()));

test("hands its title to the page", async () => {
  const page = new TextDecoder().decode(await toBytes(samples("a 1"), html({ title: "Level 3" })));
  expect(page).toContain('"title":"Level 3"');
});
