import { toBytes } from "@profpipe/core";
import type { FormatOptions } from "@profpipe/formats";
import { baselineFile } from "@profpipe/reducer-budget";
import { flat } from "@profpipe/reducer-flat";
import { lastValueFrom } from "rxjs";
import { expect, it } from "vitest";
import { createPreset, type OutputOptions } from "./index.js";

const PROFILE = new TextEncoder().encode("main;parse 3\nmain 1\n");

it.each(["focus", "where", "hide", "labelRoot"])(
  "an empty list for %s filters nothing",
  async (name) => {
    const report = createPreset().run(PROFILE, { report: "top", [name]: [] });
    expect(await lastValueFrom(report)).toMatchObject({ total: 4, rows: { length: 2 } });
  },
);

it("leaves `style` to an added reducer that has such an option", () => {
  const preset = createPreset([
    {
      apiVersion: 1,
      name: "fancy",
      options: { style: { type: "string", description: "" } },
      report: (_, { events }) => events().pipe(flat()),
    },
  ]);
  const query = { style: "julia", to: "text" };
  expect(preset.exporterOf({ ...query, report: "fancy" })?.name).toBe("text");
  expect(preset.exporterOf({ ...query, report: "top" })?.name).toContain("julia");
});

it("has a type for each option of a format", () => {
  const typed: Required<FormatOptions & OutputOptions> = {
    ...{
      breakdown: "",
      bytecode: "",
      stackRoots: true,
      endMark: "",
      devtools: true,
      eventArgs: "",
    },
    ...{ demangle: true, weightColumns: 1, weightUnit: "", width: 1, color: true, title: "" },
    ...{ qualifyNames: true, maxFrames: 1, maxSiblings: 1 },
  };
  const declared = createPreset()
    .optionsOf("convert")
    .filter(({ shared }) => shared);
  expect(new Set(declared.map(({ name }) => name))).toEqual(new Set(Object.keys(typed)));
});

it("gives a verdict for the query check, against a capture or a saved baseline", async () => {
  const data = { "old.folded": "main 10\n", "new.folded": "main 12\n" };
  const resolve = (name) => ({ name, data: new TextEncoder().encode(data[name]) });
  const preset = createPreset([], { resolve });
  const saved = preset.run("old.folded", { report: "check", withBaseline: true });
  data["old.json"] = new TextDecoder().decode(await toBytes(saved, baselineFile()));
  for (const baseline of ["old.folded", "old.json"]) {
    const verdictAt = (maxGrowth) =>
      lastValueFrom(
        preset.run("new.folded", { report: "check", baseline, maxGrowth, format: "folded" }),
      );
    expect([(await verdictAt("10%")).passed, (await verdictAt("20%")).passed]).toEqual([
      false,
      true,
    ]);
  }
});

it("names options in its hints, as the host spells them", async () => {
  const hintOf = (options?) =>
    lastValueFrom(createPreset().run(new Uint8Array([1, 2, 3]), {}, options)).catch(
      ({ hint }) => hint,
    );
  expect(await hintOf()).toContain("(`format: NAME`)");
  expect(await hintOf({ spell: (name, value) => `${name}=${value}` })).toContain("(format=NAME)");
});
