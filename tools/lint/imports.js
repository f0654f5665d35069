// Refuses import cycles, through types too, and imports across the packages' boundaries.
import { relative } from "node:path";
import { cruise } from "dependency-cruiser";
import { dependenciesOf, packages, root, sourceAliases } from "../build/workspace.js";

/** What a package may depend on, by the first pattern that its name matches. */
const LAYERS = [
  [/\/core$/, []],
  [/\/testing$/, ["core"]],
  [/\/exporter-html$/, ["core", "testing", "viewer"]],
  [/\/(importer-|operators$|source-maps$|demangle$|reducer-|exporter-)/, ["core", "testing"]],
  [/\/store$/, ["core", "testing"]],
  [/\/store-clickhouse$/, ["core", "store"]],
  [/\/recorder$/, ["core", "testing", "importer-v8"]],
  [/\/record$/, ["core", "importer-julia", "importer-v8", "source-maps"]],
];

const inside = ({ folder }) => `^${relative(root, folder).replaceAll("\\", "/")}/`;
const rule = (name, from, to) => ({ name, severity: "error", from, to });

function rulesOf(own) {
  const from = { path: inside(own) };
  const onlyTo = (others) => ({ path: "^packages/", pathNot: [own, ...others].map(inside) });
  const [, layer] = LAYERS.find(([pattern]) => pattern.test(own.manifest.name)) ?? [];
  const below = packages.filter(({ manifest }) => layer?.includes(manifest.name.split("/")[1]));
  return [
    ...(layer ? [rule("crosses-a-boundary", from, onlyTo(below))] : []),
    rule("not-in-package-json", from, onlyTo(dependenciesOf(own.manifest))),
    rule(
      "private-path",
      { pathNot: inside(own) },
      { path: inside(own), dependencyTypes: ["local"], dependencyTypesNot: ["aliased"] },
    ),
  ];
}

const { output, exitCode } = await cruise(
  ["packages", "examples", "tests", "tools"],
  {
    baseDir: root,
    exclude: "(^|/)(node_modules|dist|bundle|fixtures|assets)/",
    tsPreCompilationDeps: true,
    validate: true,
    ruleSet: { forbidden: [rule("cycle", {}, { circular: true }), ...packages.flatMap(rulesOf)] },
    outputType: "err",
  },
  { alias: sourceAliases },
);
console.log(output.trim());
process.exitCode = exitCode > 0 ? 1 : 0;
