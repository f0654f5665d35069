// Which packages may depend on which, by their manifests.
import { dependenciesOf } from "../build/workspace.js";

const BASE = ["core", "testing"];
const PLUGINS = ["library", "importer", "operator", "reducer", "exporter"];

/** The layers or packages that each layer may depend on. A package's own is its Nx tag `layer:NAME`. */
const LAYERS = {
  core: [],
  testing: ["core"],
  ...Object.fromEntries([...PLUGINS, "store"].map((layer) => [layer, BASE])),
  "store-backend": ["core", "store"],
  recorder: [...BASE, "@profpipe/importer-v8"],
  record: [
    "core",
    "@profpipe/exporter-pprof",
    "@profpipe/importer-callgrind",
    "@profpipe/importer-julia",
    "@profpipe/importer-v8",
    "@profpipe/source-maps",
  ],
  assert: ["core", "@profpipe/importer-v8", "@profpipe/reducer-heap", "@profpipe/source-maps"],
  engine: BASE,
  formats: [...BASE, "library", "importer"],
  reports: [...BASE, "operator", "reducer", "exporter"],
  viewer: [...BASE, "library", "operator", "reducer", "engine", "formats", "reports"],
  page: [...BASE, "viewer"],
  preset: [...BASE, ...PLUGINS, "engine", "formats", "reports", "page"],
  cli: [
    ...BASE,
    "formats",
    "reducer",
    "reports",
    "store",
    "store-backend",
    "recorder",
    "record",
    "viewer",
    "preset",
  ],
};

const layerOf = ({ nx }) => nx?.tags?.find((tag) => tag.startsWith("layer:"))?.slice(6);

/** A sentence for each package without a layer, each dependency against the layers, and a cycle. */
export function layerFaults(packages) {
  const manifests = packages.map(({ manifest }) => manifest);
  const needs = (manifest) => dependenciesOf(manifest, packages).map((other) => other.manifest);
  const faults = manifests.flatMap((manifest) => {
    const [{ name }, layer] = [manifest, layerOf(manifest)];
    if (!Object.hasOwn(LAYERS, layer))
      return `${name} needs a tag layer:NAME, with one of: ${Object.keys(LAYERS).join(", ")}`;
    return needs(manifest)
      .filter((other) => ![layerOf(other), other.name].some((each) => LAYERS[layer].includes(each)))
      .map((other) => `${name} (${layer}) may not depend on ${other.name} (${layerOf(other)})`);
  });
  const cycle = findCycle(manifests, needs)?.map(({ name }) => name);
  return cycle ? [...faults, `a cycle of packages: ${cycle.join(" → ")}`] : faults;
}

function findCycle(nodes, next) {
  // After the nodes that lead nowhere are gone, every walk comes back to a node that it has passed.
  const left = new Set(nodes);
  const onward = (node) => next(node).find((other) => left.has(other));
  for (let end; (end = [...left].find((node) => !onward(node)));) left.delete(end);
  if (left.size === 0) return undefined;

  const path = [];
  let [node] = left;
  for (; !path.includes(node); node = onward(node)) path.push(node);
  return [...path.slice(path.indexOf(node)), node];
}
