import type { Content } from "./content.js";
import { script, scriptHash, style, styleHash, worker } from "./generated/page.js";

/** Only our own script and style may run, and nothing may be parsed as markup. */
function policyOf(isServed: boolean): string {
  return [
    "default-src 'none'",
    // The demangler is WebAssembly, and comes from the server when a file needs it.
    `script-src '${scriptHash}'${isServed ? " 'self' 'wasm-unsafe-eval'" : ""}`,
    `style-src '${styleHash}'`,
    `connect-src '${isServed ? "self" : "none"}'`,
    "worker-src blob:",
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ].join("; ");
}

/** JSON that is safe inside a `<script>` element, where only `<` can change how it is parsed. */
export function scriptJson(value: unknown): string {
  return JSON.stringify(value).replaceAll("<", "\\u003c");
}

/** The page, in pieces. It is served unless it has its data with it. */
export function documentOf(content: Content): string[] {
  return [
    `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policyOf(!content.pack)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>profpipe</title>
<link rel="icon" href="data:,">
<style>${style}</style>
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
<div id="app"></div>
`,
    `<script id="content" type="application/json">${scriptJson(content)}</script>\n`,
    `<script id="worker" type="application/json">${scriptJson(worker)}</script>\n`,
    `<script>${script}</script>\n</body>\n</html>\n`,
  ];
}
