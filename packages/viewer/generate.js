// Bundles the page and its worker into modules, so that the package reads no file when it runs.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { build } from "esbuild";
import { writeGenerated } from "../../tools/build/generated.js";
import { licensesOf } from "../../tools/build/licenses.js";
import { bundleAliases, root } from "../../tools/build/workspace.js";

const app = join(import.meta.dirname, "src/app");

async function bundle(entry, format = "iife") {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: [entry],
    // From source, so that this needs no build.
    alias: {
      ...bundleAliases,
      "#platform": join(root, "packages/core/src/web/platform.ts"),
      "@profpipe/demangle": join(app, "worker/demangler.ts"),
    },
    define: { "import.meta.url": '"file:///"' },
    bundle: true,
    format,
    minify: true,
    legalComments: "none",
    target: "es2022",
    write: false,
    metafile: true,
    logLevel: "warning",
  });
  const [{ inputs }] = Object.values(metafile.outputs);
  const used = Object.keys(inputs).filter((path) => inputs[path].bytesInOutput > 0);
  // Every page is a copy of the libraries in it, so it carries their licences.
  const notices = licensesOf(used).replaceAll("\r", "").replaceAll("*/", "* /");
  return `${outputFiles[0].text}/*! This includes these libraries.\n\n${notices}*/\n`;
}

const declare = (name, text) => `export const ${name}: string = ${JSON.stringify(text)};\n`;

function declareElement(name, code) {
  if (/<\/(script|style)|<!--/i.test(code)) throw new Error(`The ${name} would end its element.`);
  const hash = `sha256-${createHash("sha256").update(code).digest("base64")}`;
  return declare(name, code) + declare(`${name}Hash`, hash);
}

const [script, style, worker, demangler] = await Promise.all([
  bundle(join(app, "page/main.tsx")),
  bundle(join(app, "page/style.css")),
  bundle(join(app, "worker/main.ts")),
  bundle(bundleAliases["@profpipe/demangle"], "esm"),
]);
const NOTE = "// Written by generate.js.\n";
writeGenerated(join(import.meta.dirname, "src/generated"), {
  "page.ts":
    NOTE +
    declareElement("script", script) +
    declareElement("style", style) +
    declare("worker", worker),
  "demangler.ts": NOTE + declare("demangler", demangler),
});
