// Bundles the page's script and style into a module, so that the exporter reads no file when it runs.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { writeGenerated } from "../../../tools/build/generated.js";

const here = fileURLToPath(new URL(".", import.meta.url));
const target = join(here, "src/generated/page.ts");

async function bundle(entry) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: here,
    entryPoints: [join("src/page", entry)],
    // From source, so that this needs no build. Only core's formatting ends up in the page.
    alias: {
      "@profpipe/core": join(here, "../../core/src/index.ts"),
      "#platform": join(here, "../../core/src/web/platform.ts"),
    },
    // The script would otherwise bring d3-flame-graph's own style sheet.
    loader: entry.endsWith(".css") ? {} : { ".css": "empty" },
    bundle: true,
    minify: true,
    target: "es2022",
    write: false,
    metafile: true,
    logLevel: "warning",
  });
  const [{ inputs }] = Object.values(metafile.outputs);
  const used = Object.keys(inputs).filter((path) => inputs[path].bytesInOutput > 0);
  return { code: outputFiles[0].text, used };
}

/** Every page is a copy of the libraries in it, so it carries their licences. */
function licenceComment(paths) {
  const folders = new Set(paths.flatMap((path) => /^.*node_modules\/[^/]+/.exec(path)?.[0] ?? []));
  const notices = [...folders].sort().map((folder) => {
    const licence = readFileSync(join(here, folder, "LICENSE"), "utf8");
    return `${folder.split("/").at(-1)}\n\n${licence.replace(/\r\n?/g, "\n").trim()}`;
  });
  return `/*! This script includes these libraries.\n\n${notices.join("\n\n\n")}\n*/\n`;
}

function declare(name, code) {
  if (/<\/(script|style)|<!--/i.test(code)) throw new Error(`The ${name} would end its element.`);
  const hash = `sha256-${createHash("sha256").update(code).digest("base64")}`;
  return (
    `export const ${name}: string = ${JSON.stringify(code)};\n` +
    `export const ${name}Hash: string = "${hash}";\n`
  );
}

const [script, style] = await Promise.all([bundle("main.ts"), bundle("style.css")]);
const text =
  "// Written by generate.js from src/page.\n" +
  declare("script", script.code + licenceComment(script.used)) +
  declare("style", style.code);

writeGenerated(target, text);
