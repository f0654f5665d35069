import { caveatsOf, printable, sectionName, type Stacks } from "@profpipe/core";
import { scriptJson } from "./functions.js";
import { script, scriptHash, style, styleHash } from "./generated/page.js";
import { pageData } from "./page-data.js";

// Only our own script and style may run, and nothing may be fetched or parsed as markup.
const POLICY = [
  "default-src 'none'",
  `script-src '${scriptHash}'`,
  `style-src '${styleHash}'`,
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

/** A thousand merged captures must not push the picture off the screen. */
const MAX_LISTED = 3;
const MAX_CAVEATS = 8;

export function* renderDocument(report: Stacks, title: string | undefined): Iterable<string> {
  const origins = [...report.origins, ...(report.captures ?? []).map(({ origin }) => origin)];
  const names = origins.map(({ source }) => source.split(/[\\/]/).at(-1) ?? source);
  const sections = origins.filter(({ separate }) => separate).map(sectionName);
  const heading = escapeHtml(title ?? report.name ?? (titleOf(names, report.diff) || "Profile"));
  const formats = summarise(origins.map(({ format }) => format));
  const about = [formats, summarise(sections), report.diff ? "diff" : ""].filter(Boolean);
  const caveats = shorten(caveatsOf(report), MAX_CAVEATS, "more notes.");

  yield `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${heading} · profpipe</title>
<link rel="icon" href="data:,">
<style>${style}</style>
</head>
<body>
<header>
<h1>${heading}</h1>
<p id="about">${escapeHtml(about.join(" · "))}</p>
<p id="total"></p>
</header>
<ul id="caveats">${caveats.map((caveat) => `<li>${escapeHtml(caveat)}</li>`).join("")}</ul>
<noscript>This page needs JavaScript to draw its flame graph.</noscript>
<p id="empty" hidden>Nothing was recorded for this metric.</p>
<nav>
<div id="metrics" role="group" aria-label="Metric"></div>
<input id="search" type="search" placeholder="Search names and locations  ( / )" aria-label="Search names and locations" autocomplete="off" spellcheck="false">
<output id="matches" for="search"></output>
<button id="reset" type="button" disabled>Reset zoom</button>
</nav>
<main>
<div id="graph" role="img" aria-label="Flame graph. The table below has its figures."></div>
<p id="legend"></p>
<div id="functions"><table><thead></thead><tbody></tbody></table></div>
<p id="table-end"><button id="more" type="button" hidden>Show more</button> <span id="count"></span></p>
</main>
<div id="tooltip" role="tooltip" hidden></div>
<script id="data" type="application/json">`;
  yield scriptJson(pageData(report));
  yield `</script>\n<script>${script}</script>\n</body>\n</html>\n`;
}

function titleOf(names: readonly string[], isDiff = false): string {
  const distinct = [...new Set(names)];
  return isDiff && distinct.length === 2 ? distinct.join(" → ") : summarise(distinct);
}

function summarise(items: readonly string[]): string {
  return shorten([...new Set(items)], MAX_LISTED, "more").join(", ");
}

function shorten(items: string[], limit: number, what: string): string[] {
  if (items.length <= limit + 1) return items;
  return [...items.slice(0, limit), `and ${items.length - limit} ${what}`];
}

function escapeHtml(text: string): string {
  return printable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
