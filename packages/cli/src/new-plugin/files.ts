import { readFileSync } from "node:fs";
import { pluginTemplate } from "../plugin-template.js";
import type { PluginName } from "./name.js";

/** The releases of our packages that the template works with. */
const RANGE = "^1.0.0";

/** Where npm is to get our packages, if not from a registry. */
export interface Tarballs {
  readonly core: string;
  readonly testing: string;
}

const COPIED = [
  ["src/index.ts", "index.ts"],
  ["test/importer.test.js", "importer.test.js"],
  ["fixtures/sample.txt", "sample.txt"],
  ["README.md", "README.md"],
] as const;

const TSCONFIG = {
  compilerOptions: {
    target: "es2023",
    module: "nodenext",
    strict: true,
    declaration: true,
    skipLibCheck: true,
    types: [],
    rootDir: "src",
    outDir: "dist",
  },
  include: ["src"],
};

/** The text of each file of a new package, by path. */
export function packageFiles(name: PluginName, tarballs?: Tarballs): Map<string, string> {
  const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
  const fill = (template: string): string =>
    readFileSync(new URL(template, pluginTemplate), "utf8").replace(
      /my-(format|package)/g,
      (word) => (word === "my-format" ? name.format : name.package),
    );
  return new Map([
    ["package.json", json(manifest(name, tarballs))],
    ["tsconfig.json", json(TSCONFIG)],
    [".gitignore", "node_modules/\ndist/\n"],
    [".gitattributes", "fixtures/** -text\n"],
    ...COPIED.map(([path, template]) => [path, fill(template)] as const),
  ]);
}

function manifest(name: PluginName, tarballs: Tarballs | undefined): object {
  return {
    name: name.package,
    version: "0.1.0",
    description: `A profpipe importer for ${name.format} files`,
    keywords: ["profpipe", "profpipe-importer"],
    type: "module",
    sideEffects: false,
    engines: { node: ">=20.19" },
    exports: { ".": { types: "./dist/index.d.ts", default: "./dist/index.js" } },
    files: ["dist"],
    scripts: { build: "tsc", test: "tsc && node --test", prepare: "tsc" },
    peerDependencies: { "@profpipe/core": RANGE },
    devDependencies: {
      "@profpipe/core": tarballs ? `file:${tarballs.core}` : RANGE,
      "@profpipe/testing": tarballs ? `file:${tarballs.testing}` : RANGE,
      rxjs: "^7.8.0",
      typescript: "^6.0.0",
    },
  };
}
