import type { Input, Output } from "@profpipe/core";
import { Body } from "./body.js";
import type { Part } from "./part.js";

const COST = /^[\d+*-]/;
const KEYED = /^(\w+)([=:])(.*)/s;
const OPENS =
  /^(\w+=|(version|creator|pid|cmd|part|thread|desc|positions|events?|summary|totals):)/;

/** Reads a file, and gives each part as it ends. */
export async function readParts(
  input: Input,
  out: Output,
  visit: (part: Part) => void,
): Promise<void> {
  const body = new Body(input);
  const header = new Map<string, string>();
  let events: string[] = [];
  let skipped = 0;
  let state: "header" | "body" | "between" = "header";

  const isCallgrinds = (): boolean => /^callgrind-\d/.test(header.get("creator") ?? "");

  function beginBody(): void {
    events = wordsOf(header.get("events") ?? input.fail('expected "events:" before the costs'));
    if (events.length === 0 || new Set(events).size < events.length)
      input.fail('expected "events:" to name each event once');
    body.begin(wordsOf(header.get("positions") ?? "line"), events.length, isCallgrinds());
    state = "body";
  }

  function endPart(totals?: string): void {
    const sums = body.totals();
    const stated = totals === undefined ? sums : wordsOf(totals).map(Number);
    const at = sums.findIndex((sum, i) => sum !== (stated[i] ?? 0));
    if (at >= 0) {
      const message = `the costs of ${events[at]} add up to ${sums[at]}, but the file states ${stated[at] ?? 0}`;
      out.warn("totals", message, { incomplete: true });
    }
    state = "between";
    visit({ header: new Map(header), events, totals: sums, places: body.end() });
  }

  /** Valgrind ends each part with its totals. Other profilers do not. */
  function lacksEnd(): boolean {
    const isValgrinds = isCallgrinds() || header.has("I1 cache");
    return body.isWithinCall || (state !== "between" && (isValgrinds || !header.has("events")));
  }

  function takeHeader(key: string, text: string): void {
    // Cachegrind calls its totals the summary. For others, that may include what was not listed.
    const isCachegrinds = key === "summary" && header.has("I1 cache") && !header.has("creator");
    if (key === "totals" || isCachegrinds) {
      if (state !== "body") beginBody();
      return endPart(text);
    }
    if (key === "summary") return;
    if (key === "version" && parseInt(text) > 1) input.fail(`version ${text} is not known`);
    if (state === "body") {
      if (lacksEnd()) input.fail('expected "totals:" before the next part');
      endPart();
    }
    state = "header";
    const [, name = key, value = text] = (key === "desc" && /^([^:]*):(.*)/s.exec(text)) || [];
    header.set(name, value.trim());
  }

  function take(line: string): void {
    if (line.startsWith("#") || line === "") return;
    const isOutside = state === "between" || (state === "header" && header.size === 0);
    if (isOutside && !OPENS.test(line)) return void skipped++;
    if (COST.test(line)) {
      if (state !== "body") beginBody();
      return body.count(line);
    }
    const [, key, mark, text] = KEYED.exec(line) ?? input.fail("expected a name or a cost");
    if (mark === ":") return takeHeader(key, text.trim());
    if (state !== "body") beginBody();
    body.specify(key, text);
  }

  try {
    await input.lines((line, _, terminated) => {
      if (!terminated && state !== "between" && !isWholeEnd(line, body))
        input.truncated("its last line is cut short");
      take(line.trim());
    });
    if (lacksEnd()) input.truncated('expected "totals:" at its end');
  } catch (error) {
    out.recover(error);
  }
  if (skipped > 0) out.warn("skipped-text", `skipped ${skipped} line(s) of other text`);
  if (state === "header" && header.has("events")) beginBody();
  if ((state as string) === "body") endPart();
}

/** A last line without its line end is whole if it has the totals that the costs add up to. */
function isWholeEnd(line: string, body: Body): boolean {
  const [key, ...stated] = wordsOf(line);
  const isEnd = key === "totals:" || key === "summary:";
  return !key || (isEnd && body.totals().every((sum, i) => sum === Number(stated[i] ?? 0)));
}

function wordsOf(text: string): string[] {
  return text.match(/\S+/g) ?? [];
}
