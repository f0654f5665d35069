import { expect, it } from "vitest";
import { packages } from "../build/workspace.js";
import { layerFaults } from "./layers.js";

const faultsWith = (name, change) =>
  layerFaults(
    packages.map(({ manifest }) => ({
      manifest: manifest.name === name ? { ...manifest, ...change } : manifest,
    })),
  );

it("accepts the workspace", () => expect(layerFaults(packages)).toEqual([]));

it.each(["dependencies", "peerDependencies", "devDependencies"])(
  "refuses a cycle through %s",
  (kind) => {
    expect(faultsWith("@profpipe/viewer", { [kind]: { "@profpipe/preset": "*" } })).toEqual([
      "@profpipe/viewer (viewer) may not depend on @profpipe/preset (preset)",
      "a cycle of packages: @profpipe/preset → @profpipe/exporter-html → @profpipe/viewer → @profpipe/preset",
    ]);
  },
);

it("refuses a plugin that depends on another", () => {
  const dependencies = { "@profpipe/importer-v8": "*" };
  expect(faultsWith("@profpipe/importer-zig", { dependencies })).toEqual([
    "@profpipe/importer-zig (importer) may not depend on @profpipe/importer-v8 (importer)",
  ]);
});

it.each(["record", "recorder"])("allows %s only the importers that its layer names", (layer) => {
  const dependencies = { "@profpipe/importer-v8": "*", "@profpipe/importer-zig": "*" };
  expect(faultsWith(`@profpipe/${layer}`, { dependencies })).toEqual([
    `@profpipe/${layer} (${layer}) may not depend on @profpipe/importer-zig (importer)`,
  ]);
});

it("refuses a package without a layer", () => {
  expect(faultsWith("profpipe", { nx: undefined })).toEqual([
    expect.stringContaining("profpipe needs a tag layer:NAME"),
  ]);
});
