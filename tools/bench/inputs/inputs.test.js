import { read } from "@profpipe/core";
import { juliaJson as juliaImporter } from "@profpipe/importer-julia";
import { luauHeap as luauImporter } from "@profpipe/importer-luau";
import { flat } from "@profpipe/reducer-flat";
import { lastValueFrom } from "rxjs";
import { expect, it } from "vitest";
import { juliaJson } from "./julia-json.js";
import { luauHeap } from "./luau-heap.js";

it.each([
  ["Luau heap", luauHeap(3000), luauImporter(), ({ objects }) => Object.values(objects)],
  ["Julia profile", juliaJson(100_000), juliaImporter(), ({ allocs }) => allocs],
])("generates a %s that is read whole, without a warning", async (_, pieces, importer, itemsOf) => {
  const text = [...pieces].join("");
  const events = read(Buffer.from(text), importer);
  const { total } = await lastValueFrom(events.pipe(flat({ metric: "bytes" })));
  expect(total).toBe(itemsOf(JSON.parse(text)).reduce((sum, { size }) => sum + size, 0));
  expect(events.captures[0].warnings).toEqual([]);
});
