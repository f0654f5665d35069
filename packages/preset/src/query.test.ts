import { flat } from "@profpipe/reducer-flat";
import { lastValueFrom } from "rxjs";
import { expect, it } from "vitest";
import { createPreset } from "./index.js";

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
