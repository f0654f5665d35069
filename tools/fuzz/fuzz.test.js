import { expect, it } from "vitest";
import { attempt } from "./attempt.js";
import { importerPackages, importers, loadTargets } from "./targets.js";

const ATTEMPTS_PER_FORMAT = 150;
const targets = await loadTargets();

async function outcomesOf(format, importersToUse) {
  const fixtures = targets.filter((target) => target.format === format);
  const outcomes = new Set();
  for (let seed = 0; seed < ATTEMPTS_PER_FORMAT; seed++) {
    outcomes.add(await attempt(fixtures[seed % fixtures.length], seed, importersToUse));
  }
  return outcomes;
}

it("has every importer that a package exports", async () => {
  const exported = new Set();
  for (const { manifest } of importerPackages) {
    for (const [name, create] of Object.entries(await import(manifest.name))) {
      if (typeof create !== "function" || create.length > 1 || /^(decode|is[A-Z]|waits)/.test(name))
        continue;
      for (const importer of [create()].flat()) if (importer.detect) exported.add(importer.name);
    }
  }
  expect(new Set(targets.map(({ format }) => format))).toEqual(exported);
});

it.each(importers.map(({ name }) => name))(
  "damaged %s ends in a result or a typed error",
  async (format) => {
    const outcomes = await outcomesOf(format);
    // Were all the inputs accepted, or all refused, the mutations would be missing their mark.
    expect(outcomes).toContain("result");
    expect(outcomes.has("malformed") || outcomes.has("truncated")).toBe(true);
  },
);

it.each([
  ["throws an error of its own", (line) => Number(/ ([\d.]+)$/.exec(line)[1]), "failed"],
  ["lets a bad figure through", (line) => Number(line.split(" ").at(-1)), "figures NaN"],
])("finds an importer that %s on damaged input", async (_, weightOf, message) => {
  const careless = {
    apiVersion: 1,
    name: "folded",
    detect: () => true,
    async read(input, out) {
      const capture = out.begin({ metrics: [{ name: "samples", unit: "count" }] });
      await input.lines((line) => line[0] === "#" || capture.sample({ values: [weightOf(line)] }));
    },
  };
  await expect(outcomesOf("folded", [careless])).rejects.toThrow(message);
});
