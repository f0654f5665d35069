// Refuses cycles of packages and of files, through types too, and imports across boundaries.
import { relative } from "node:path";
import { cruise } from "dependency-cruiser";
import { dependenciesOf, packages, projects, root, sourceAliases } from "../build/workspace.js";
import { layerFaults } from "./layers.js";

const inside = ({ folder }) => `^${relative(root, folder).replaceAll("\\", "/")}/`;
const rule = (name, from, to) => ({ name, severity: "error", from, to });

// The layers, and what Nx takes to be affected, go by the manifests. These rules keep those true.
const declared = projects.map((own) =>
  rule(
    "not-in-package-json",
    { path: inside(own) },
    { path: "^packages/", pathNot: [own, ...dependenciesOf(own.manifest)].map(inside) },
  ),
);
const byName = packages.map((own) =>
  rule(
    "private-path",
    { pathNot: inside(own) },
    { path: inside(own), dependencyTypes: ["local"], dependencyTypesNot: ["aliased"] },
  ),
);
const standsAlone = rule(
  "outside-the-packages",
  { path: "^packages/", pathNot: "/generate\\.js$" },
  { path: "^(examples|tests|tools)/" },
);

const { output, exitCode } = await cruise(
  ["packages", "examples", "tests", "tools"],
  {
    baseDir: root,
    exclude: "(^|/)(node_modules|dist|bundle|fixtures|assets)/",
    tsPreCompilationDeps: true,
    validate: true,
    ruleSet: {
      forbidden: [rule("cycle", {}, { circular: true }), standsAlone, ...declared, ...byName],
    },
    outputType: "err",
  },
  { alias: sourceAliases },
);
const faults = layerFaults(packages);
console.log([output.trim(), ...faults.map((fault) => `error: ${fault}`)].join("\n"));
process.exitCode = exitCode > 0 || faults.length > 0 ? 1 : 0;
